// `langgraph.mjs FORM DATABASE INPUT_FILE`: one durable run. Prints its output and how long `invoke` took.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Annotation, END, entrypoint, Send, START, StateGraph, task } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const SYNCHRONOUS_NORMAL = 1;

const [form, database, inputFile] = process.argv.slice(2);
const { inputs, steps = 0, concurrency } = JSON.parse(readFileSync(inputFile, "utf8"));

const checkpointer = SqliteSaver.fromConnString(database);
checkpointer.setup();
const pragma = (name) => checkpointer.db.pragma(name, { simple: true });
if (pragma("journal_mode") !== "wal" || pragma("synchronous") !== SYNCHRONOUS_NORMAL) {
  throw new Error(
    `Its store has journal_mode ${pragma("journal_mode")}, synchronous ${pragma("synchronous")}.`,
  );
}

const Counter = Annotation.Root({ output: Annotation() });
const addOne = ({ output }) => ({ output: output + 1 });
const addOneTask = task("add", (number) => number + 1);

const FORMS = {
  "looping node"() {
    const graph = new StateGraph(Counter).addNode("add", addOne).addEdge(START, "add");
    graph.addConditionalEdges("add", ({ output }) => (output < steps ? "add" : END));
    return [graph.compile({ checkpointer }), { output: 0 }];
  },
  "task a step"() {
    const chain = entrypoint({ name: "chain", checkpointer }, async ({ output }) => {
      for (let step = 0; step < steps; step++) output = await addOneTask(output);
      return { output };
    });
    return [chain, { output: 0 }];
  },
  "Send an item"() {
    const output = Annotation({ reducer: (all, more) => all.concat(more), default: () => [] });
    const graph = new StateGraph(Annotation.Root({ items: Annotation(), output }))
      .addNode("add", ({ item }) => ({ output: [item + 1] }))
      .addConditionalEdges(START, ({ items }) => items.map((item) => new Send("add", { item })));
    return [graph.compile({ checkpointer }), inputs];
  },
  "task an item"() {
    const fanOut = entrypoint({ name: "fan-out", checkpointer }, async ({ items }) => {
      const output = [];
      let next = 0;
      // `maxConcurrency` does not bound tasks.
      async function work() {
        for (let index = next++; index < items.length; index = next++) {
          output[index] = await addOneTask(items[index]);
        }
      }
      await Promise.all(Array.from({ length: concurrency }, work));
      return { output };
    });
    return [fanOut, inputs];
  },
};

const [workflow, input] = FORMS[form]();
const options = {
  configurable: { thread_id: randomUUID() },
  durability: "sync",
  recursionLimit: steps + 10,
  maxConcurrency: concurrency,
};
const startedAt = performance.now();
const { output } = await workflow.invoke(input, options);
console.log(JSON.stringify({ ms: performance.now() - startedAt, output }));
checkpointer.db.close();
