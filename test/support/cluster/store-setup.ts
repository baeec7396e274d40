import { migrate } from "../../../src/store/migrations.ts";
import { connectDatabase } from "../../../src/store/store.ts";
import { Postgres } from "./postgres-server.ts";

/** Every project inherits this. They share one PostgreSQL, and one migrated database for each test to copy. */
export default async function setUp(project) {
  if (!project.isRootProject()) return undefined;
  const server = await Postgres.create();
  const template = await server.newDatabase();
  const store = await connectDatabase(template);
  await migrate(store).finally(() => store.destroy());
  project.provide("postgresUrl", server.url);
  project.provide("storeTemplate", new URL(template).pathname.slice(1));
  return () => server.remove();
}
