// Parsers with one fault each, which the harness must find.
import assert from "node:assert/strict";
import { howeverCut } from "./properties.ts";

const usual = { samples: ['{"name":"é"}'], rounds: 100 };

export const sound = { ...usual, shapes: [["", " ", "x"]], check: (bytes) => String(bytes).trimEnd() !== "" };

export const careless = {
  ...usual,
  check(bytes) {
    if (String(bytes).includes('"was"')) assert.equal(typeof JSON.parse(bytes).name, "string");
  },
};

export const forgetful = {
  ...usual,
  check: (bytes, random) => howeverCut(bytes, random, (chunks) => chunks.join("")),
};

export const quadratic = { ...sound, check: (bytes) => String(bytes).replace(/\s+$/, "") };

export const greedy = { ...sound, check: (bytes) => Array.from(bytes, () => new Array(1000).fill(0)) };

export const stuck = { ...usual, check: () => new Promise(() => {}) };
