import setUpTemporal from "./temporal-server.ts";

/** Every project inherits this, and they share one Temporal. */
export default function setUp(project) {
  return project.isRootProject() ? setUpTemporal(project) : undefined;
}
