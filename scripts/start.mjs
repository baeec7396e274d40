import { setUp } from "./setup.mjs";

setUp();
await import("./example.mjs");
