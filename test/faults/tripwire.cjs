// Loaded into the CLI before it starts. It lists the command's writes, and brings a fault about at one of them.
// The store's upgrade takes a few milliseconds, so no sign that is watched from outside would come in time.
const childProcess = require("node:child_process");
const fs = require("node:fs");

const { list, opens, at, fault, filler, fillerBytes } = JSON.parse(process.env.TRIPWIRE);
const { writeFileSync } = fs;
const listed = fs.openSync(list, "w");
const FILE_WRITES = "chmod copyFile fsync link mkdir rename rm rmdir symlink unlink writeFile".split(" ");
const WRITES_ROWS = /^(insert|update|delete)/i;
const WRITES_STORE = /^(insert|update|delete|commit|create|alter|drop|pragma wal_checkpoint)/i;

const die = () => process.kill(process.pid, "SIGKILL");

/** `write` makes the write, and `tear` as much of it as a kill could leave. */
const FAULTS = {
  "kill before"(_write, tear) {
    tear?.();
    die();
  },
  "kill after"(write) {
    try {
      write();
    } finally {
      die();
    }
  },
  // The test's kill comes a moment later, and so may land where no write begins or ends.
  "kill from outside"(write) {
    fs.writeSync(2, "tripped\n");
    return write();
  },
  "fill the disk"(write) {
    try {
      writeFileSync(filler, Buffer.alloc(fillerBytes));
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
    return write();
  },
};

let count = 0;

function watched(description, write, tear) {
  if (count === 0 && !new RegExp(opens).test(description)) return write();
  fs.writeSync(listed, `${description.replaceAll("\n", " ")}\n`);
  return count++ === at ? FAULTS[fault](write, tear) : write();
}

function changesNothing(name, path) {
  return name === "mkdir" ? fs.existsSync(path) : name === "rm" && !fs.existsSync(path);
}

for (const name of FILE_WRITES) {
  const real = fs[`${name}Sync`];
  fs[`${name}Sync`] = (...args) => {
    const [path, content, options] = args;
    if (changesNothing(name, path)) return real(...args);
    const isReplacing = name === "writeFile" && typeof path === "string";
    const tear = () => writeFileSync(path, content.slice(0, content.length / 2), options);
    return watched(`${name} ${path}`, () => real(...args), isReplacing ? tear : undefined);
  };
}

const { spawn } = childProcess;
childProcess.spawn = (...args) => watched(`spawn ${args[0]}`, () => spawn(...args));

function watchStatements(sqlite) {
  sqlite.DatabaseSync = class extends sqlite.DatabaseSync {
    prepare(text) {
      const statement = super.prepare(text);
      if (!WRITES_STORE.test(text)) return statement;
      // A transaction's rows stand or fall with its commit, so they would only repeat that one case.
      const isCovered = () => this.isTransaction && WRITES_ROWS.test(text);
      for (const method of ["run", "all"]) {
        const real = statement[method].bind(statement);
        const value = (...args) =>
          isCovered() ? real(...args) : watched(text.slice(0, 60), () => real(...args));
        Object.defineProperty(statement, method, { value });
      }
      return statement;
    }
  };
}

if (Number.parseInt(process.versions.node, 10) >= 24) watchStatements(require("node:sqlite"));
const { dlopen } = process;
process.dlopen = (addon, ...rest) => {
  dlopen.call(process, addon, ...rest);
  if (addon.exports.DatabaseSync) watchStatements(addon.exports);
};
