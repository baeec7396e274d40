import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/cart.js";

test("a small order pays for shipping", () => {
  assert.equal(total([{ price: 1200, quantity: 1 }]), 1699);
});

test("three of one item ship free", () => {
  assert.equal(total([{ price: 2000, quantity: 3 }]), 6000);
});
