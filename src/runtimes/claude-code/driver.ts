import type { Driver } from "../external/driver.ts";

export const driver: Driver = {
  run: () => Promise.reject(new Error("This runtime is not built yet.")),
};
