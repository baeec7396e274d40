- protection: a call belongs to its enclosing scope, and top-level code to the module
  edits:
    - file: src/code-index/facts/scopes.ts
      old: this.holder = outer;
      new: ""
  test: test/guarantees/code-index.test.ts
  title: a call belongs to its enclosing scope

- protection: an unresolved target has an unknown risk
  edits:
    - file: src/code-index/queries/impact.ts
      old: '...NO_REACH, risk: "unknown"'
      new: '...NO_REACH, risk: "low"'
  test: test/guarantees/code-index.test.ts
  title: what is unresolved, approximate or truncated

- protection: an approximate answer says so, though it is empty
  edits:
    - file: src/code-index/queries/lookups.ts
      old: uses.byName.length > 0 || hasGaps(index)
      new: uses.byName.length > 0
  test: test/guarantees/code-index.test.ts
  title: what is unresolved, approximate or truncated

- protection: a truncated answer says so
  edits:
    - file: src/code-index/queries/lookups.ts
      old: answer.truncated || hits.length > limit ||
      new: answer.truncated ||
  test: test/guarantees/code-index.test.ts
  title: what is unresolved, approximate or truncated
