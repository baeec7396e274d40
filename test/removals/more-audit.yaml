- protection: a cancelled call is recorded
  edits:
    - file: src/audit/from-event.ts
      old: if (isPassedOver(event)) return undefined;
      new: if (isPassedOver(event) || event.outcome === "cancelled") return undefined;
  test: test/guarantees/audit.test.ts
  title: --no-sandbox and a cancelled call are recorded
