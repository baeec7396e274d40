import { setUp } from "./setup.mjs";

setUp();
await import("../test/live/main.mjs");
