// npm runs this before it packs or links Paddock, after an install here, and in its own clone of a git URL.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { build, installDependencies, root } from "./setup.mjs";

// Usually npm has just installed them. For a global install, or to pack a new clone, it has not.
if (!existsSync(join(root, "node_modules/esbuild"))) installDependencies();
build();
