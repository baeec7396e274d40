// Runs in Temporal's sandbox, before that is frozen. The SDK takes and formats a stack trace for every promise, which
// costs far more than the interpreter's own work. With no limit, V8 takes none.
Reflect.deleteProperty(Error, "stackTraceLimit");
