export type Agent = {
    name: string;
    source: "built_in" | "file" | "stored";
    /** Of a file, only the keys that cannot hold a secret. */
    definition: AgentDefinition;
    /** The agent to which this one only adds instructions. */
    base?: string;
    revision: number | null;
    author: string | null;
    createdAt: string | null;
    updatedAt: string | null;
};
export type AgentDefinition = {
    /** For people. It defaults to the file's name. */
    name?: string;
    /** For people, and for an agent that may delegate to it. */
    description?: string;
    /** The agent that does the work. */
    runtime?: "native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command";
    /** PROVIDER/MODEL or an alias, unless --model is given. */
    model?: string;
    /** Added to the system prompt. */
    instructions?: string;
    /** read_only is --plan. */
    mode?: "write" | "read_only";
    /** The only tools that it may use, by name. * is a wildcard. */
    tools?: string[];
    /** Variables for its commands. */
    env?: Record<string, string | number | boolean>;
    /** A grant: vault secrets that become variables of the same name. */
    secrets?: string[];
    /** A grant: the program to run, and its arguments. acp and command need it. */
    command?: (string | number | boolean)[];
    /** A grant: more arguments for the runtime's program. */
    extra_args?: (string | number | boolean)[];
    /** A policy layer, with this file's standing. */
    policy?: Policy;
    /** The agents that it may delegate to, by name. explore is built in. */
    agents?: string[];
    /** The only skills that it has, by name. * is a wildcard. By default, all. */
    skills?: string[];
    /** A grant: MCP servers whose tools it may call, by name. */
    mcp_servers?: Record<string, {
        /** A server on standard input and output, which runs in a sandbox of its own. */
        command?: (string | number | boolean)[];
        /** Variables for this server alone. */
        env?: Record<string, string | number | boolean>;
        /** Vault secrets, as variables of this server alone. */
        secrets?: string[];
        /** What it may do with the project: by default write, or none if it has secrets. */
        workspace?: "write" | "read_only" | "none";
        /** A server on streamable HTTP, reached under the network rules. */
        url?: string;
        /** Sent with each request. A secret belongs in auth. */
        headers?: Record<string, string | number | boolean>;
        /** A credential that is added on the host, where no sandbox or model sees it. */
        auth?: {
            /** The name of a vault secret. */
            secret: string;
            /** Authorization by default. */
            header?: string;
            /** Goes before the secret: by default "Bearer " in Authorization, and otherwise nothing. */
            prefix?: string;
        };
        /** The only tools to offer, by the server's names. * is a wildcard. */
        tools?: string[];
        /** The tools that you know to change nothing. */
        read_only_tools?: string[];
        /** How long a start, or a call without progress, may take. */
        timeout_seconds?: number;
    }>;
    /** A grant: tools that each make an HTTP request, by name. */
    http_tools?: Record<string, {
        /** Tells the model what the tool does. */
        description: string;
        /** {name} in its path or query takes the input of that name. */
        url: string;
        /** POST by default. The rest of the input is the JSON body, or for GET the query. */
        method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
        /** A JSON Schema for an object. Without one, the tool takes no input. */
        input_schema?: Record<string, unknown>;
        /** Sent with each request. A secret belongs in auth. */
        headers?: Record<string, string | number | boolean>;
        /** A credential that is added on the host, where no sandbox or model sees it. */
        auth?: {
            /** The name of a vault secret. */
            secret: string;
            /** Authorization by default. */
            header?: string;
            /** Goes before the secret: by default "Bearer " in Authorization, and otherwise nothing. */
            prefix?: string;
        };
        /** How long a call may take. */
        timeout_seconds?: number;
    }>;
    /** A grant: commands that run around tool calls and at the end of a turn. */
    hooks?: {
        /** Run before a tool call. One that fails blocks the call. */
        before_tool?: {
            /** A bash script. What it is about arrives as JSON on stdin. */
            run: string;
            /** By default, read_only. */
            workspace?: "write" | "read_only" | "none";
            /** By default, 60. */
            timeout_seconds?: number;
            /** By name. * is a wildcard. By default, all. */
            tools?: string[];
        }[];
        /** Run after a tool call. One that fails withholds the result. */
        after_tool?: {
            /** A bash script. What it is about arrives as JSON on stdin. */
            run: string;
            /** By default, read_only. */
            workspace?: "write" | "read_only" | "none";
            /** By default, 60. */
            timeout_seconds?: number;
            /** By name. * is a wildcard. By default, all. */
            tools?: string[];
        }[];
        /** Run when the agent has answered. One that fails sends it back to work. */
        end_of_turn?: {
            /** A bash script. What it is about arrives as JSON on stdin. */
            run: string;
            /** By default, read_only. */
            workspace?: "write" | "read_only" | "none";
            /** By default, 60. */
            timeout_seconds?: number;
        }[];
    };
    /** A grant: plugins whose tools it gets, by name or with settings. */
    plugins?: (string | {
        /** Its folder, in .paddock/plugins/ or in plugins/ of Paddock's home. */
        name: string;
        /** By default, read_only. */
        workspace?: "write" | "read_only" | "none";
        /** Variables for this plugin alone. */
        env?: Record<string, string | number | boolean>;
        /** Vault secrets, as variables of this plugin alone. */
        secrets?: string[];
        /** The only tools to offer, by the plugin's names. * is a wildcard. */
        tools?: string[];
        /** The tools that you know to change nothing elsewhere. */
        read_only_tools?: string[];
        /** For a call. By default, 60. */
        timeout_seconds?: number;
    })[];
    /** A grant: prefixes of the bucket that it is shown as folders, by name. */
    bucket_folders?: Record<string, {
        /** A folder of the bucket, from its root, such as shared/datasets. */
        prefix: string;
        /** Where the agent finds it. By default, /mnt/NAME. */
        path?: string;
        /** By default, read_only. Writes are not reviewed. */
        mode?: "read_only" | "write";
    }>;
    /** The template that its sandbox starts from, unless --template is given. */
    template?: string;
};
export type Approval = {
    callId: string;
    kind: "tool" | "connection" | "human" | "repeat" | "frame";
    name: string;
    input: unknown;
    summary: string;
    effect: "reads" | "edits" | "runs" | "connects" | "acts" | "decides";
    folder: string;
    workspace: "staged" | "in_place" | "read_only";
    sandboxed: boolean;
    reason: string;
    source: string;
    byRetry?: boolean;
    agent?: string;
    drawnBy?: {
        kind: "agent" | "step";
        name: string;
    };
    id: string;
    expiresAt: string;
    sessionId: string;
    status: "pending" | "approved" | "denied" | "expired" | "withdrawn";
    answer?: {
        verdict: "once" | "session" | "denied" | "expired";
        reason?: string;
        by?: string;
        byName?: string;
        action?: string;
        values?: Record<string, string | boolean>;
        skip?: boolean;
    };
    askedAt: string;
};
export type Failure = {
    error: {
        code: "invalid_request" | "unsupported" | "not_latest" | "previous_response_not_latest" | "previous_response_not_found" | "unauthenticated" | "limit" | "forbidden" | "refused" | "locked" | "not_found" | "model_not_found" | "method_not_allowed" | "timeout" | "busy" | "waiting" | "conflict" | "too_large" | "wrong_media_type" | "idempotency_mismatch" | "source_failed" | "rate_limited" | "queue_full" | "too_many_subscribers" | "headers_too_large" | "internal" | "sandbox_gone" | "provider_failed" | "forge_failed" | "unavailable" | "draining";
        message: string;
        remedy: string;
        param?: string;
    };
};
export type Frame = {
    root: FrameNode;
};
export type FrameNode = {
    type: "column";
    children: FrameNode[];
} | {
    type: "row";
    children: FrameNode[];
} | {
    type: "card";
    title?: string;
    children: FrameNode[];
} | {
    type: "text";
    text: string;
} | {
    type: "markdown";
    text: string;
} | {
    type: "code";
    text: string;
    language?: string;
} | {
    type: "table";
    columns: string[];
    /** Each has a cell for every column. */
    rows: string[][];
} | {
    type: "chart";
    kind: "bar" | "line";
    title?: string;
    labels: string[];
    /** Each has a value for every label. */
    series: {
        name: string;
        values: number[];
    }[];
} | {
    type: "image";
    url: string;
    alt: string;
} | {
    type: "badge";
    text: string;
    tone?: "neutral" | "good" | "warning" | "bad";
} | {
    type: "input";
    name: string;
    label: string;
    value?: string;
    placeholder?: string;
    multiline?: boolean;
    required?: boolean;
} | {
    type: "select";
    name: string;
    label: string;
    options: string[];
    value?: string;
    required?: boolean;
} | {
    type: "checkbox";
    name: string;
    label: string;
    checked?: boolean;
} | {
    type: "button";
    action: string;
    label: string;
    /** It leads to something that cannot be taken back. */
    destructive?: boolean;
};
export type Graph = {
    name: string;
    description?: string;
    steps: GraphNode[];
    /** Each sub-workflow that it can reach, once. */
    workflows: {
        name: string;
        description?: string;
        steps: GraphNode[];
    }[];
};
export type GraphNode = {
    /** A step's. A `do` or a `compensate` has none. */
    id?: string;
    needs: string[];
    kind: "run" | "tool" | "model" | "agent" | "set" | "human" | "ui" | "wait" | "workflow" | "for_each";
    /** Its tool, agent, model or workflow, its wait or its list. It may be empty. */
    subject: string;
    description?: string;
    if?: string;
    /** The name of one of the graph's `workflows`. */
    workflow?: string;
    /** A fan-out's. */
    ceilings?: {
        maxItems: number;
        maxConcurrent: number;
        maxTotalCostUsd?: number;
        maxTotalTokens?: number;
    };
    do?: GraphNode;
    compensate?: GraphNode;
};
export type Policy = {
    /** What an agent may read and change. */
    files?: {
        /** Paths that cannot be read, and are never applied. Patterns read as in .gitignore. */
        deny?: string[];
        /** Paths that can be read, and are never applied. */
        read_only?: string[];
        /** A grant: folders outside the project that are shown, read-only. */
        mount?: string[];
        /** A grant: files to show that the built-in policy hides. */
        reveal?: string[];
    };
    /** Which calls run, ask or are denied. */
    tools?: {
        /** For calls that no list of this file names. */
        default?: "allow" | "ask" | "deny";
        /** Tool names, or shell(PATTERN), that this file's default does not apply to. */
        allow?: string[];
        /** Tool names, or shell(PATTERN), that need a person's approval. */
        ask?: string[];
        /** Tool names, or shell(PATTERN), that never run. */
        deny?: string[];
    };
    /** The sandbox's strength and resources. */
    sandbox?: {
        /** The weakest sandbox that a run may use. */
        require?: "none" | "os" | "container" | "gvisor";
        /** The most memory, in MiB. */
        memory_mb?: number;
        /** The most processes and threads at once. */
        processes?: number;
    };
    /** Caps on work and money. The lowest of all layers holds. */
    limits?: {
        /** Model calls in a turn. */
        max_steps?: number;
        /** Working time in a turn. */
        max_seconds?: number;
        /** What a session may cost. */
        max_cost_usd?: number;
        /** Tokens in a session, input and output. */
        max_tokens?: number;
        /** What all that this file governs may cost in a day. */
        daily_cost_usd?: number;
    };
    /** Which models may be called. */
    models?: {
        /** PROVIDER/MODEL patterns, one of which the resolved name must match. */
        allow?: string[];
        /** Patterns that neither the resolved name nor an alias on the way may match. */
        deny?: string[];
        /** A grant: tools and request fields that act at the provider, such as web_search*, which the gateway would remove. */
        provider_tools?: string[];
    };
    /** Which agents may run. */
    runtimes?: {
        /** The only runtimes that may run. To name cursor is a grant. */
        allow?: ("native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command" | "open")[];
        /** Runtimes that never run. */
        deny?: ("native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command" | "open")[];
    };
    /** Which hosts may be reached. allow and ask are grants. */
    network?: {
        allow?: string[];
        ask?: string[];
        deny?: string[];
        /** A grant: secrets of the vault that the proxy adds to requests, where no sandbox sees them. */
        credentials?: {
            /** One host, reached by HTTPS. Its port is 443 unless one is given. */
            host: string;
            /** The name of a vault secret. */
            secret: string;
            /** Authorization by default. */
            header?: string;
            /** Goes before the secret: by default "Bearer " in Authorization, and otherwise nothing. */
            prefix?: string;
            /** Sends the secret as this user's password, by Basic authentication, which git wants. */
            user?: string;
            /** The only methods that get it. */
            methods?: ("GET" | "HEAD" | "OPTIONS" | "POST" | "PUT" | "PATCH" | "DELETE")[];
            /** Only GET, HEAD, OPTIONS and git's fetch get it. */
            read_only?: boolean;
            /** The only paths that get it. * is within a segment, and a last ** is all beneath. */
            paths?: string[];
        }[];
    };
    /** The signed record. */
    audit?: {
        /** An action that cannot be recorded does not run. */
        required?: boolean;
        /** A grant: a folder that gets the signed checkpoints, or a team's server, as its URL or provider:NAME. */
        anchor?: string;
    };
    /** What an agent's frames may show. */
    ui?: {
        /** A grant: hosts that an agent's frames may load images from. */
        image_hosts?: string[];
        /** A grant: frames may offer destructive actions. */
        destructive?: boolean;
    };
};
export type Question = {
    callId: string;
    kind: "tool" | "connection" | "human" | "repeat" | "frame";
    name: string;
    input: unknown;
    summary: string;
    effect: "reads" | "edits" | "runs" | "connects" | "acts" | "decides";
    folder: string;
    workspace: "staged" | "in_place" | "read_only";
    sandboxed: boolean;
    reason: string;
    source: string;
    byRetry?: boolean;
    agent?: string;
    drawnBy?: {
        kind: "agent" | "step";
        name: string;
    };
    id: string;
    expiresAt: string;
};
export type RunStatus = {
    id: string;
    workflow: string;
    /** `paused` was stopped by a person, and `interrupted` lost its process. */
    status: "queued" | "running" | "paused" | "interrupted" | "completed" | "failed" | "refused" | "limit" | "waiting" | "cancelled";
    /** What started it, if no person did. */
    trigger: string | null;
    createdAt: string;
    updatedAt: string;
    endedAt: string | null;
    /** When a waiting run next has something to do by itself. */
    wakeAt: string | null;
    /** Why it is not taken up just now. A server keeps trying, unless the run is paused. */
    stalled: {
        message: string;
        remedy: string;
    } | null;
    usage: Usage;
    /** Null while work has yet to be collected, or if it cannot be read. */
    stagedFiles: number | null;
    steps: RunStep[];
    /** `steps` has the first few, in the order that they ran, and the one under way. */
    compensations: {
        done: number;
        failed: number;
        steps: RunStep[];
    };
    cancelRequested: boolean;
    /** False once it has run with --no-sandbox. */
    sandboxed: boolean;
    /** The lowest ceiling on its cost, and on its tokens. */
    budget: {
        setting: "max_cost_usd" | "max_tokens";
        value: number;
        /** The file and line, or the flag, that set it. */
        source: string;
        spent: number;
    }[];
    /** The oldest open questions, those of its steps' sessions too. */
    approvals: Question[];
    openApprovals: number;
    /** Those that a step waits for. */
    signals: string[];
    /** Null until it has ended. */
    outputs: Record<string, unknown> | null;
    error: {
        message: string;
        remedy: string;
    } | null;
    /** Its steps' sessions that have staged changes of their own. */
    children: {
        id: string;
        title: string;
        /** Null while work has yet to be collected, or if it cannot be read. */
        stagedFiles: number | null;
    }[];
};
export type RunStep = {
    /** Such as `post`, `label[3]`, `deploy/build` or `post:compensate`. */
    path: string;
    kind: "run" | "tool" | "model" | "agent" | "set" | "human" | "ui" | "wait" | "workflow" | "for_each";
    /** `interrupted` was under way when its process went. */
    state: "pending" | "running" | "waiting" | "interrupted" | "completed" | "skipped" | "failed" | "refused" | "limit" | "cancelled";
    /** 0 until it has begun. */
    attempt: number;
    startedAt?: string;
    endedAt?: string;
    waiting?: {
        reason: "timer" | "signal" | "human" | "approval" | "repeat" | "retry";
        until?: string;
        signal?: string;
        approvals?: string[];
    };
    /** Of the last attempt that ended. */
    error?: {
        message: string;
        remedy: string;
    };
    /** Its own session, if it has one. */
    child?: string;
    /** A fan-out's. */
    items?: {
        total: number;
        done: number;
        failed: number;
        running: number;
        waiting: number;
    };
    /** A fan-out's, once it has begun. */
    ceilings?: {
        maxItems: number;
        maxConcurrent: number;
        maxTotalCostUsd?: number;
        maxTotalTokens?: number;
    };
    /** By a fan-out. */
    spent?: {
        tokens: number;
        costUsd: number;
    };
    /** A sub-workflow's steps, or a few of a fan-out's live and failed items. */
    steps?: RunStep[];
};
export type RunSummary = {
    id: string;
    workflow: string;
    /** `paused` was stopped by a person, and `interrupted` lost its process. */
    status: "queued" | "running" | "paused" | "interrupted" | "completed" | "failed" | "refused" | "limit" | "waiting" | "cancelled";
    /** What started it, if no person did. */
    trigger: string | null;
    createdAt: string;
    updatedAt: string;
    endedAt: string | null;
    /** When a waiting run next has something to do by itself. */
    wakeAt: string | null;
    /** Why it is not taken up just now. A server keeps trying, unless the run is paused. */
    stalled: {
        message: string;
        remedy: string;
    } | null;
    usage: Usage;
    /** Null while work has yet to be collected, or if it cannot be read. */
    stagedFiles: number | null;
};
export type Session = {
    id: string;
    kind: "conversation" | "child" | "step" | "run" | "sandbox";
    /** The session that a child works for, or a step's run. */
    parent: string | null;
    title: string;
    /** That of its latest turn. */
    status: "new" | "queued" | "running" | "completed" | "failed" | "refused" | "limit" | "waiting" | "cancelled" | "interrupted";
    latestTurnId: string | null;
    /** Null for an empty one of its own. */
    workspace: string | null;
    /** An agent's name. */
    agent?: string;
    /** PROVIDER/MODEL or an alias, in place of the agent's. */
    model?: string;
    /** In place of the agent's. */
    runtime?: "native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command";
    /** Added to the agent's own. */
    instructions?: string;
    mode?: "staged" | "read_only";
    /** For the whole session. It cannot be above the policy's. */
    maxCostUsd?: number;
    /** The same, in tokens. */
    maxTokens?: number;
    /** Model calls in a turn. */
    maxSteps?: number;
    /** What a rule that says ask does. By default, wait. */
    onAsk?: "wait" | "deny";
    /** Whether a person can answer frames. A turn's own holds for that turn only. */
    frames?: boolean;
    metadata: Record<string, string>;
    usage: Usage;
    /** Null while work has yet to be collected, or if it cannot be read. */
    stagedFiles: number | null;
    createdAt: string;
    updatedAt: string;
};
export type SessionEvent = {
    sessionId: string;
    seq: number;
    at: string;
    type: "turn_accepted";
    turnId: string;
    origin: string;
    prompt: string;
    agent: string;
    revision?: number;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "turn_dequeued";
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "history";
    messages: {
        role: "user" | "assistant";
        text: string;
    }[];
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "turn_started";
    prompt: string;
    agent?: string;
    agentFile?: string;
    runtime?: string;
    interactive?: boolean;
    policyFiles: string[];
    sharedPolicies?: {
        name: string;
        version: number;
        sha256: string;
    }[];
    trust?: string;
    caps?: {
        maxCostUsd?: number;
        maxTokens?: number;
    };
    env?: string[];
    cwd: string;
    model?: string;
    workspace: "staged" | "in_place" | "read_only";
    sandbox: string;
    template?: string;
    transcript: boolean;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "thread";
    id?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "model_call";
    callId: string;
    model: string;
    purpose: "step" | "compaction" | "count";
    step?: string;
    decision: {
        verdict: "allow";
        source?: string;
        approval?: string;
    } | {
        verdict: "deny";
        reason: string;
        source: string;
        approval?: string;
    };
    loweredOutputTokens?: number;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "text_delta";
    text: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "reasoning_delta";
    text: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "model_result";
    callId: string;
    outcome: "done" | "denied" | "failed" | "cancelled";
    usage?: Usage;
    error?: string;
    counted?: {
        keys: string[];
        preamble: string[];
    };
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "reply";
    model: string;
    parts: ({
        type: "text";
        text: string;
        provider?: Record<string, Record<string, unknown>>;
    } | {
        type: "reasoning";
        text: string;
        provider?: Record<string, Record<string, unknown>>;
    } | {
        type: "tool_call";
        callId: string;
        name: string;
        arguments: string;
        provider?: Record<string, Record<string, unknown>>;
    })[];
    preamble?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "tool_call";
    callId: string;
    name: string;
    input: unknown;
    summary: string;
    decision: {
        verdict: "allow";
        source?: string;
        approval?: string;
    } | {
        verdict: "deny";
        reason: string;
        source: string;
        approval?: string;
    };
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "tool_result";
    callId: string;
    name: string;
    outcome: "done" | "denied" | "failed" | "cancelled";
    output: string;
    summary: string;
    durationMs: number;
} | {
    sessionId: string;
    seq: number;
    at: string;
    callId: string;
    parentCallId?: string;
    moment: "before_tool" | "after_tool" | "end_of_turn";
    command: string;
    type: "hook_call";
    decision: {
        verdict: "allow";
        source?: string;
        approval?: string;
    } | {
        verdict: "deny";
        reason: string;
        source: string;
        approval?: string;
    };
} | {
    sessionId: string;
    seq: number;
    at: string;
    callId: string;
    parentCallId?: string;
    moment: "before_tool" | "after_tool" | "end_of_turn";
    command: string;
    type: "hook_result";
    outcome: "done" | "denied" | "failed" | "cancelled";
    output: string;
    summary: string;
    durationMs: number;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "connection";
    callId: string;
    parentCallId?: string;
    host: string;
    port: number;
    via: "proxy" | "forward" | "web_fetch" | "mcp" | "http_tool" | "forge";
    request?: string;
    credential?: string;
    decision: {
        verdict: "allow";
        source?: string;
        approval?: string;
    } | {
        verdict: "deny";
        reason: string;
        source: string;
        approval?: string;
    };
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "connection_result";
    callId: string;
    outcome: "done" | "denied" | "failed" | "cancelled";
    address?: string;
    bytesSent?: number;
    bytesReceived?: number;
    error?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    callId: string;
    name: string;
    prefix: string;
    purpose: "read" | "write" | "store";
    type: "folder_call";
    written?: string[];
    removed?: string[];
    decision: {
        verdict: "allow";
        source?: string;
        approval?: string;
    } | {
        verdict: "deny";
        reason: string;
        source: string;
        approval?: string;
    };
} | {
    sessionId: string;
    seq: number;
    at: string;
    callId: string;
    name: string;
    prefix: string;
    purpose: "read" | "write" | "store";
    type: "folder_result";
    outcome: "done" | "denied" | "failed" | "cancelled";
    files?: number;
    bytes?: number;
    conflicts?: {
        path: string;
        keptAt?: string;
    }[];
    error?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "published";
    port: number;
    hostPort: number;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "approval_requested";
    approval: Question;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "approval_answered";
    id: string;
    callId: string;
    answer: {
        verdict: "once" | "session" | "denied" | "expired";
        reason?: string;
        by?: string;
        byName?: string;
        action?: string;
        values?: Record<string, string | boolean>;
        skip?: boolean;
    };
    frame?: true;
    destination?: string;
    call?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "approval_withdrawn";
    id: string;
    callId: string;
    destination?: string;
    call?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "tool_held";
    callId: string;
    name: string;
    folder: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "compaction";
    text: string;
    keepsLast?: boolean;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "notice";
    level: "info" | "warning";
    message: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "staged";
    layer: "overlay" | "copy";
    files: {
        path: string;
        kind: "added" | "modified" | "deleted" | "renamed";
        from?: string;
        governing: boolean;
    }[];
    leftOut: {
        path: string;
        reason: "git" | "ignored" | "denied" | "read_only" | "unsupported";
    }[];
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "applied";
    paths: string[];
    accepted: string[];
    hunksLeft: number;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "branched";
    branch: string;
    commit: string;
    paths: string[];
    hunksLeft: number;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "undone";
    paths: string[];
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "discarded";
    paths: string[];
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "child_started";
    callId: string;
    child: string;
    agent: string;
    runtime: string;
    model?: string;
    workspace: "staged" | "in_place" | "read_only";
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "child_call";
    callId: string;
    child: string;
    name: string;
    summary: string;
    verdict: "allow" | "deny";
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "child_finished";
    callId: string;
    child: string;
    status: "completed" | "failed" | "refused" | "limit" | "waiting" | "cancelled";
    usage: Usage;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "pushed";
    repository: string;
    branch: string;
    commit: string;
    digest: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "pull_request_opened";
    url: string;
    number: number;
    branch: string;
    base: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "steered";
    text: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "attached";
    path: string;
    text: string;
    image?: {
        mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
        sha256: string;
        bytes: number;
    };
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "images_refused";
    model: string;
    images: string[];
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "reverted";
    paths: string[];
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "mcp_server";
    name: string;
    state: "starting" | "failed";
    target?: string;
    error?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "tasks";
    tasks: {
        text: string;
        status: "pending" | "in_progress" | "done";
    }[];
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "run_created";
    workflow: string;
    file: string;
    sha256: string;
    trigger?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "step_started";
    step: string;
    attempt: number;
    kind: string;
    input?: Record<string, unknown>;
    inputCut?: boolean;
    items?: number;
    child?: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "step_waiting";
    step: string;
    attempt: number;
    kind: string;
    input?: Record<string, unknown>;
    inputCut?: boolean;
    reason: "timer" | "signal" | "human" | "approval" | "repeat";
    until?: string;
    signal?: string;
    approvals?: string[];
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "step_finished";
    step: string;
    attempt: number;
    kind: string;
    input?: Record<string, unknown>;
    inputCut?: boolean;
    status: "completed" | "skipped" | "failed" | "refused" | "limit" | "cancelled";
    output: unknown;
    error?: {
        message: string;
        remedy: string;
    };
    final?: boolean;
    errors?: {
        index: number;
        message: string;
    }[];
    caught?: boolean;
    signalNumber?: number;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "timer_set";
    timer: string;
    step: string;
    purpose: "retry" | "timeout";
    until: string;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "timer_ended";
    timer: string;
    due: boolean;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "run_cancelled";
    compensate?: boolean;
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "run_retried";
} | {
    sessionId: string;
    seq: number;
    at: string;
    type: "result";
    id: string;
    status: "completed" | "failed" | "refused" | "limit" | "waiting" | "cancelled";
    text: string;
    outputs: Record<string, unknown>;
    usage: Usage;
    error?: {
        message: string;
        remedy: string;
    };
    approvals?: Question[];
    wakeAt?: string;
    signals?: string[];
};
export type StepDetail = {
    step: string;
    attempt: number;
    kind: string;
    /** With its expressions worked out. Null where it had none, or none was kept. */
    input: Record<string, unknown> | null;
    /** Some or all of it was too long to keep. */
    inputCut: boolean;
    /** Null while it runs or waits. */
    outcome: StepOutput | null;
};
export type StepOutput = {
    step: string;
    attempt: number;
    kind: string;
    status: "completed" | "skipped" | "failed" | "refused" | "limit" | "cancelled";
    output: unknown;
    error?: {
        message: string;
        remedy: string;
    };
    errors?: {
        index: number;
        message: string;
    }[];
    endedAt: string;
};
export type TurnRecord = {
    id: string;
    sessionId: string;
    status: "queued" | "running" | "completed" | "failed" | "refused" | "limit" | "waiting" | "cancelled" | "interrupted";
    /** The turn that had the prompt. It is another where this one follows an approval. */
    origin: string;
    /** The turn that carried this waiting one on. */
    next: string | null;
    /** Its first event. */
    firstSeq: number;
    /** Its `result` event. */
    lastSeq: number | null;
    text: string;
    usage: Usage | null;
    error: {
        message: string;
        remedy: string;
    } | null;
    /** What it ended to wait for. */
    approvals: Question[];
    createdAt: string;
    startedAt: string | null;
    endedAt: string | null;
};
export type Usage = {
    inputTokens: number;
    outputTokens: number;
    cacheReadTokens: number;
    cacheWriteTokens: number;
    costUsd: number | null;
    estimated: boolean;
};
export type Workflow = {
    name: string;
    source: "file" | "stored";
    /** Of a file, and in a list, only its description, inputs and limits. */
    definition: Record<string, unknown>;
    /** Its text, if it was stored as text. */
    yaml?: string;
    /** Where its runs work, unless one names another. */
    workspace?: string;
    revision: number | null;
    author: string | null;
    createdAt: string | null;
    updatedAt: string | null;
};
export interface Operations {
    answerApproval: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            approved: boolean;
            /** Also approves the same call for the rest of the session. */
            forSession?: boolean;
            /** An agent is told that of a denial. A `human` step gets either. */
            reason?: string;
        };
        result: {
            approval: Approval;
            /** The turn that carries on, if this answer started it. */
            turn: TurnRecord | null;
        };
    };
    answerFrame: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** That of one of the frame's buttons. */
            action: string;
            /** By each field's name. One that is left out stays as it was shown. */
            values?: Record<string, string | boolean>;
        };
        result: {
            approval: Approval;
            /** The turn that carries on, if this answer started it. */
            turn: TurnRecord | null;
        };
    };
    applyChanges: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** Their numbers in the diff. By default, all. */
            hunks?: number[];
            /** Join the changes with edits made in the workspace meanwhile. */
            merge?: boolean;
            /** The governing files to apply, by name. */
            accept?: string[];
            /** The diff's. If the changes are others by now, the reply is 409. */
            digest?: string;
        };
        result: {
            id: string;
            applied: string[];
            merged: string[];
            /** Merged files that now hold conflict markers. */
            marked: string[];
            /** Governing files that stay staged, since `accept` did not name them. */
            held: string[];
            leftOut: {
                path: string;
                reason: "git" | "ignored" | "denied" | "read_only" | "unsupported";
            }[];
            hunksLeft: number;
        };
    };
    cancelRun: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** False undoes nothing, and stops any compensation under way. */
            compensate?: boolean;
        };
        result: RunSummary;
    };
    cancelSession: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** Then a later prompt's turn is left alone. */
            turnId?: string;
        };
        result: {
            turn: TurnRecord | null;
        };
    };
    continueTurn: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: {
            turn: TurnRecord | null;
        };
    };
    createBranch: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** The new branch's name. By default, paddock/ and the session's id. */
            branch?: string;
            /** Their numbers in the diff. By default, all. */
            hunks?: number[];
            /** The governing files to apply, by name. */
            accept?: string[];
            /** The diff's. If the changes are others by now, the reply is 409. */
            digest?: string;
        };
        result: {
            id: string;
            branch: string;
            commit: string;
            base: string | null;
            commits: {
                commit: string;
                subject: string;
            }[];
            checkpoint: {
                seq: number;
                hash: string;
            };
            applied: string[];
            merged: string[];
            held: string[];
            withheld: string[];
            leftOut: {
                path: string;
                reason: "git" | "ignored" | "denied" | "read_only" | "unsupported";
            }[];
            hunksLeft: number;
            commitsLost: string | null;
            /** False if an earlier request made the branch, from the same work. */
            created: boolean;
        };
    };
    createKey: {
        params: undefined;
        query: undefined;
        body: {
            name: string;
            roles: ("viewer" | "runner" | "approver" | "editor" | "gateway" | "admin")[];
            /** By default, never. */
            expiresAt?: string | null;
            /** Sets the daily cap at the team gateway, for all keys of this name. */
            dailyCostUsd?: number;
        };
        result: {
            id: string;
            project: string;
            status: "active" | "revoked" | "expired";
            name: string;
            roles: ("viewer" | "runner" | "approver" | "editor" | "gateway" | "admin")[];
            /** The id of a key, an account on the host, or `PADDOCK_TOKEN`. */
            createdBy: string;
            createdAt: string;
            expiresAt: string | null;
            revokedAt: string | null;
            /** To the minute. */
            lastUsedAt: string | null;
            key: string;
        };
    };
    createSandbox: {
        params: undefined;
        query: undefined;
        body: {
            /** Its changes are staged. By default, an empty folder that goes with it. */
            workspace?: string;
            template?: string;
            /** How long it lives, unless it is extended. */
            ttlSeconds?: number;
            env?: Record<string, string>;
            /** To publish on the host's loopback. */
            ports?: number[];
            metadata?: Record<string, string>;
        };
        result: {
            /** Also that of its session, which has its events and its staged changes. */
            id: string;
            workspace: string | null;
            template: string | null;
            backend: string;
            /** Where its commands start. */
            cwd: string;
            ports: {
                port: number;
                hostPort: number;
            }[];
            metadata: Record<string, string>;
            createdAt: string;
            expiresAt: string;
        };
    };
    createSession: {
        params: undefined;
        query: undefined;
        body: {
            /** A workspace's name. By default `default`, or failing that an empty one of its own. */
            workspace?: string;
            /** An agent's name. */
            agent?: string;
            /** PROVIDER/MODEL or an alias, in place of the agent's. */
            model?: string;
            /** In place of the agent's. */
            runtime?: "native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command";
            /** Added to the agent's own. */
            instructions?: string;
            mode?: "staged" | "read_only";
            /** For the whole session. It cannot be above the policy's. */
            maxCostUsd?: number;
            /** The same, in tokens. */
            maxTokens?: number;
            /** Model calls in a turn. */
            maxSteps?: number;
            /** What a rule that says ask does. By default, wait. */
            onAsk?: "wait" | "deny";
            /** Whether a person can answer frames. A turn's own holds for that turn only. */
            frames?: boolean;
            metadata?: Record<string, string>;
        };
        result: Session;
    };
    createWorkspace: {
        params: undefined;
        query: undefined;
        body: {
            name: string;
            /** By default, empty. */
            source?: {
                type: "empty";
            } | {
                type: "git";
                /** A user and a password in it serve this clone, and are not kept. */
                url: string;
                /** A branch, a tag or a commit. By default, the remote's own branch. */
                ref?: string;
                /** Whether to clone them too, as is the default. */
                submodules?: boolean;
            };
        };
        result: {
            name: string;
            source: {
                type: "empty";
            } | {
                type: "git";
                url: string;
                ref: string | null;
                /** What was checked out. Null for a repository with no commit. */
                commit: string | null;
            } | {
                type: "upload";
                /** The first `.git` folders that the archive held. */
                leftOut: string[];
            } | {
                type: "host";
            };
            /** Null for a host folder. */
            createdAt: string | null;
        };
    };
    deleteDefinition: {
        params: {
            name: string;
        };
        query: undefined;
        body: undefined;
        result: undefined;
    };
    deleteRun: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: undefined;
    };
    deleteSession: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: undefined;
    };
    deleteWorkflow: {
        params: {
            name: string;
        };
        query: undefined;
        body: undefined;
        result: undefined;
    };
    deleteWorkspace: {
        params: {
            name: string;
        };
        query: undefined;
        body: undefined;
        result: undefined;
    };
    deleteWorkspaceFile: {
        params: {
            name: string;
        };
        query: {
            path?: string;
            /** For a governing file, the same path again. */
            accept?: string;
        };
        body: undefined;
        result: undefined;
    };
    discardChanges: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** The diff's. If the changes are others by now, the reply is 409. */
            digest?: string;
        };
        result: {
            id: string;
            discarded: string[];
            /** The work of an interrupted turn went too, and is not listed. */
            interrupted: boolean;
        };
    };
    dismissFrame: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** An agent is told it. */
            reason?: string;
        };
        result: {
            approval: Approval;
            /** The turn that carries on, if this answer started it. */
            turn: TurnRecord | null;
        };
    };
    downloadSession: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: Uint8Array;
    };
    downloadWorkspace: {
        params: {
            name: string;
        };
        query: undefined;
        body: undefined;
        result: Uint8Array;
    };
    explainAction: {
        params: undefined;
        query: undefined;
        body: {
            /** Such as `shell(git push)`, `read_file .env`, `example.com:443` or `model PROVIDER/MODEL`. */
            action: string;
            /** By default `default`. */
            agent?: string;
            /** By default as for a new session. */
            workspace?: string;
        };
        result: {
            action: string;
            verdict: "allow" | "ask" | "deny";
            reason?: string;
            /** Of the deciding rule. An action that no rule names has none. */
            source?: string;
            rule?: string;
            /** Of a shell command. */
            parts: {
                part: string;
                verdict: "allow" | "ask" | "deny";
                reason?: string;
                /** Of the deciding rule. An action that no rule names has none. */
                source?: string;
                rule?: string;
            }[];
            notes: string[];
        };
    };
    exportAnchor: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: Uint8Array;
    };
    extendSandbox: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            ttlSeconds: number;
        };
        result: {
            /** Also that of its session, which has its events and its staged changes. */
            id: string;
            workspace: string | null;
            template: string | null;
            backend: string;
            /** Where its commands start. */
            cwd: string;
            ports: {
                port: number;
                hostPort: number;
            }[];
            metadata: Record<string, string>;
            createdAt: string;
            expiresAt: string;
        };
    };
    fireTrigger: {
        params: {
            workflow: string;
        };
        query: undefined;
        body: {
            /** By default the schedule, if there is one and no body or headers are given. */
            kind?: "schedule" | "webhook";
            /** A webhook's `event.body`. */
            body?: unknown;
            /** A webhook's `event.headers`. */
            headers?: Record<string, string>;
        };
        result: {
            /** Null if the trigger's `if` does not hold. */
            runId: string | null;
        };
    };
    getApproval: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: Approval;
    };
    getCaps: {
        params: undefined;
        query: {
            /** By default `default`. */
            agent?: string;
            /** By default as for a new session. */
            workspace?: string;
        };
        body: undefined;
        result: {
            agent: string;
            /** Null for an empty one. */
            workspace: string | null;
            today: {
                /** In UTC. */
                day: string;
                /** The project's. */
                costUsd: number;
            };
            /** All of them hold. The lowest comes first. */
            daily: {
                /** In dollars. */
                value: number;
                /** The layer that set it, with the line or the key. */
                source: string;
                /** What others than this project spend counts against it too. */
                shared: boolean;
                /** Null for a shared one, which would tell of the others. */
                spentUsd: number | null;
                /** By calls under way. */
                reservedUsd: number | null;
            }[];
            /** The lowest `max_cost_usd` and `max_tokens`, for each session or run. */
            session: {
                setting: string;
                value: number;
                /** The layer that set it, with the line or the key. */
                source: string;
            }[];
        };
    };
    getChoices: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            agents: {
                name: string;
                description?: string;
            }[];
            workspaces: {
                name: string;
            }[];
            workflows: {
                name: string;
                description?: string;
                inputs: Record<string, {
                    type: "string" | "number" | "integer" | "boolean" | "array" | "object";
                    description?: string;
                    default?: unknown;
                    /** One with no default is required, unless this is false. */
                    required?: boolean;
                    enum?: unknown[];
                }>;
                /** Where its runs work, unless one names another. */
                workspace?: string;
                /** False for a file, which runs in the project that it is in. */
                takesWorkspace: boolean;
            }[];
            /** There are more agents or workflows than are listed. */
            hasMore: boolean;
        };
    };
    getConflicts: {
        params: {
            id: string;
        };
        query: {
            /** Parted by commas. By default, all. */
            hunks?: number[];
        };
        body: undefined;
        result: {
            id: string;
            digest: string;
            conflicts: {
                path: string;
                /** What became of it in the workspace. `obstructed` has something else in its way. */
                cause: "changed" | "removed" | "added" | "obstructed";
                reason: string;
                /** An apply with `merge` gets past it. */
                mergeable: boolean;
                /** And leaves no conflict markers. */
                clean: boolean;
            }[];
        };
    };
    getDefinition: {
        params: {
            name: string;
        };
        query: undefined;
        body: undefined;
        result: Agent;
    };
    getDiff: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: {
            id: string;
            /** Names exactly these changes, for `apply`. */
            digest: string;
            files: {
                path: string;
                kind: "added" | "modified" | "deleted" | "renamed";
                from?: string;
                governing: boolean;
                hunks: {
                    /** Counts from 1 across all files. */
                    number: number;
                    kind: "lines" | "mode" | "whole";
                    text: string;
                }[];
            }[];
            /** What the agent changed and can never be applied. */
            leftOut: {
                path: string;
                reason: "git" | "ignored" | "denied" | "read_only" | "unsupported";
            }[];
        };
    };
    getEffectivePolicy: {
        params: undefined;
        query: {
            /** By default `default`. */
            agent?: string;
            /** By default as for a new session. */
            workspace?: string;
        };
        body: undefined;
        result: {
            agent: string;
            /** Null for an empty one. */
            workspace: string | null;
            layers: {
                kind: "administrator" | "user" | "tenant" | "project" | "agent" | "flag";
                name: string;
                /** Without it, a layer can only restrict. */
                standing: boolean;
            }[];
            rules: {
                /** Such as `files.deny`. */
                key: string;
                /** Null for a path of the host. */
                value: string | number | boolean | string[] | null;
                /** The layer that set it, with the line or the key. */
                source: string;
            }[];
            refusedRuntimes: {
                name: string;
                reason: string;
                /** The layer that set it, with the line or the key. */
                source: string;
            }[];
            /** Of grants that are ignored. */
            warnings: string[];
        };
    };
    getFrameImage: {
        params: {
            id: string;
        };
        query: {
            /** Exactly as the frame has it. */
            url?: string;
        };
        body: undefined;
        result: Uint8Array;
    };
    getPatch: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: Uint8Array;
    };
    getRun: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: RunStatus;
    };
    getRunGraph: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: Graph;
    };
    getSandbox: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: {
            /** Also that of its session, which has its events and its staged changes. */
            id: string;
            workspace: string | null;
            template: string | null;
            backend: string;
            /** Where its commands start. */
            cwd: string;
            ports: {
                port: number;
                hostPort: number;
            }[];
            metadata: Record<string, string>;
            createdAt: string;
            expiresAt: string;
        };
    };
    getSandboxDiff: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: {
            id: string;
            files: {
                path: string;
                kind: "added" | "modified" | "deleted" | "renamed";
                from?: string;
                governing: boolean;
                hunks: {
                    /** Counts from 1 across all files. */
                    number: number;
                    kind: "lines" | "mode" | "whole";
                    text: string;
                }[];
            }[];
            /** What the agent changed and can never be applied. */
            leftOut: {
                path: string;
                reason: "git" | "ignored" | "denied" | "read_only" | "unsupported";
            }[];
        };
    };
    getSession: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: Session;
    };
    getStep: {
        params: {
            id: string;
        };
        query: {
            /** A step's path, such as `post`, `label[3]` or `deploy/build`. */
            step?: string;
        };
        body: undefined;
        result: StepDetail;
    };
    getStepOutput: {
        params: {
            id: string;
        };
        query: {
            /** A step's path, such as `post`, `label[3]` or `deploy/build`. */
            step?: string;
        };
        body: undefined;
        result: StepOutput;
    };
    getTurn: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: TurnRecord;
    };
    getUsage: {
        params: undefined;
        query: {
            /** Parted by commas. */
            by?: ("day" | "agent" | "model" | "person")[];
            /** The first day, in UTC. By default the period is 30 days. */
            since?: string;
            /** The last day. By default, today. */
            until?: string;
            /** Only this session's, even one that was removed. */
            session?: string;
        };
        body: undefined;
        result: {
            since: string;
            until: string;
            data: {
                calls: number;
                estimatedCalls: number;
                /** `cost_usd` leaves these out. */
                unpricedCalls: number;
                inputTokens: number;
                outputTokens: number;
                cacheReadTokens: number;
                cacheWriteTokens: number;
                costUsd: number;
                day?: string;
                agent?: string;
                model?: string;
                /** Empty but for the team gateway's calls. */
                person?: string;
            }[];
            total: {
                calls: number;
                estimatedCalls: number;
                /** `cost_usd` leaves these out. */
                unpricedCalls: number;
                inputTokens: number;
                outputTokens: number;
                cacheReadTokens: number;
                cacheWriteTokens: number;
                costUsd: number;
            };
        };
    };
    getWorkflow: {
        params: {
            name: string;
        };
        query: undefined;
        body: undefined;
        result: Workflow;
    };
    getWorkspace: {
        params: {
            name: string;
        };
        query: undefined;
        body: undefined;
        result: {
            name: string;
            source: {
                type: "empty";
            } | {
                type: "git";
                url: string;
                ref: string | null;
                /** What was checked out. Null for a repository with no commit. */
                commit: string | null;
            } | {
                type: "upload";
                /** The first `.git` folders that the archive held. */
                leftOut: string[];
            } | {
                type: "host";
            };
            /** Null for a host folder. */
            createdAt: string | null;
        };
    };
    graphWorkflow: {
        params: {
            /** A workflow's name. Only in process can it be a file's path. */
            name: string;
        };
        query: undefined;
        body: undefined;
        result: {
            mermaid: string;
            graph: Graph;
        };
    };
    killSandbox: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: undefined;
    };
    listAnchors: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            data: {
                id: string;
                project: string;
                person: string;
                installation: string;
                status: "active" | "conflict" | "retired";
                /** The id of the key that signs the trail. */
                key: string;
                publicKey: string;
                checkpoints: number;
                lastSeq: number;
                /** The first thing sent that did not continue the trail. */
                conflict: {
                    at: string;
                    reason: string;
                    line: string | null;
                } | null;
                createdAt: string;
                updatedAt: string;
                retiredAt: string | null;
            }[];
        };
    };
    listApprovals: {
        params: undefined;
        query: {
            /** The id of the last item of the page before. */
            after?: string;
            limit?: number;
            /** By the time of making. */
            order?: "asc" | "desc";
            /** A key that is only a runner must give it. */
            sessionId?: string;
            /** The closed ones too. */
            all?: boolean;
        };
        body: undefined;
        result: {
            data: Approval[];
            hasMore: boolean;
        };
    };
    listAudit: {
        params: undefined;
        query: {
            /** The `next` of the page before, or an entry's `seq`. */
            after?: number;
            limit?: number;
            /** By the time of making. */
            order?: "asc" | "desc";
            /** Only this session's, even one that was removed. */
            session?: string;
            /** Parted by commas. */
            kind?: ("turn_accepted" | "turn_started" | "model_call" | "model_result" | "tool_call" | "tool_result" | "hook_call" | "hook_result" | "child_started" | "child_finished" | "mcp_server" | "connection" | "connection_result" | "published" | "folder_call" | "folder_result" | "approval_requested" | "tool_held" | "answer_given" | "approval_answered" | "approval_withdrawn" | "image_requested" | "project_trusted" | "trust_revoked" | "trust_refused" | "policy_signed" | "plugin_trusted" | "plugin_revoked" | "run_refused" | "audit_refused" | "vault_change_requested" | "secret_set" | "secret_removed" | "master_key_rotated" | "access_change_requested" | "key_created" | "key_revoked" | "link_created" | "signed_in" | "signed_out" | "policy_set" | "allowance_set" | "cap_set" | "anchor_opened" | "anchor_conflict" | "anchor_retired" | "run_created" | "run_cancelled" | "run_retried" | "cancel_requested" | "signal_sent" | "trigger_paused" | "trigger_resumed" | "trigger_fired" | "trigger_skipped" | "step_started" | "step_waiting" | "step_finished" | "notice" | "compaction" | "result" | "staged" | "applied" | "branched" | "undone" | "discarded" | "reverted" | "pushed" | "pull_request_opened" | "apply_requested" | "undo_requested" | "apply_failed" | "undo_failed" | "branch_requested" | "commit_prepared" | "branch_made" | "branch_failed" | "backup_requested" | "restored" | "moved" | "session_removed" | "pruned" | "workspace_created" | "workspace_removed" | "file_written" | "file_deleted" | "definition_written" | "definition_removed" | "workflow_written" | "workflow_removed" | "checkpoint" | "entries_lost" | "damage_found")[];
            verdict?: "allow" | "ask" | "deny";
            since?: string;
            /** This time itself is left out. */
            until?: string;
            /** Text in any field, in any case. */
            grep?: string;
        };
        body: undefined;
        result: {
            data: {
                seq: number;
                at: string;
                kind: string;
                session?: string;
                parent?: string;
                call?: string;
                user?: string;
                name?: string;
                target?: string;
                verdict?: string;
                reason?: string;
                source?: string;
                outcome?: string;
                details?: Record<string, unknown>;
                hash: string;
                /** It no longer matches its own hash. */
                damaged: boolean;
            }[];
            hasMore: boolean;
            /** Send it as `after`. */
            next: number | null;
        };
    };
    listChanges: {
        params: undefined;
        query: {
            /** The id of the last item of the page before. */
            after?: string;
            limit?: number;
            /** By the time of making. */
            order?: "asc" | "desc";
        };
        body: undefined;
        result: {
            data: {
                id: string;
                kind: "conversation" | "child" | "step" | "run" | "sandbox";
                /** The session that a child works for, or a step's run. */
                parent: string | null;
                workspace: string | null;
                /** Null while work has yet to be collected, or if it cannot be read. */
                stagedFiles: number | null;
                updatedAt: string;
            }[];
            hasMore: boolean;
            /** Send it as `after`. */
            next: string | null;
        };
    };
    listDefinitions: {
        params: undefined;
        query: {
            /** The id of the last item of the page before. */
            after?: string;
            limit?: number;
            order?: "asc" | "desc";
        };
        body: undefined;
        result: {
            data: Agent[];
            hasMore: boolean;
        };
    };
    listEvents: {
        params: {
            id: string;
        };
        query: {
            /** The `seq` of the last event that was read. `Last-Event-ID` beats it. */
            after?: number;
            limit?: number;
        };
        body: undefined;
        result: {
            data: SessionEvent[];
            hasMore: boolean;
        };
    };
    listKeys: {
        params: undefined;
        query: {
            /** The id of the last item of the page before. */
            after?: string;
            limit?: number;
            /** By the time of making. */
            order?: "asc" | "desc";
        };
        body: undefined;
        result: {
            data: {
                id: string;
                project: string;
                status: "active" | "revoked" | "expired";
                name: string;
                roles: ("viewer" | "runner" | "approver" | "editor" | "gateway" | "admin")[];
                /** The id of a key, an account on the host, or `PADDOCK_TOKEN`. */
                createdBy: string;
                createdAt: string;
                expiresAt: string | null;
                revokedAt: string | null;
                /** To the minute. */
                lastUsedAt: string | null;
            }[];
            hasMore: boolean;
        };
    };
    listPeople: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            data: {
                /** The name that their keys share. */
                name: string;
                project: string;
                /** Their own cap. Those of the policy hold as well. */
                dailyCostUsd: number | null;
                /** Through the team gateway, since midnight UTC. */
                spentTodayUsd: number;
            }[];
        };
    };
    listProcesses: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: {
            data: {
                pid: number;
                command: string;
                background: boolean;
                /** Null while it runs. */
                exitCode: number | null;
                timedOut: boolean;
            }[];
            hasMore: boolean;
        };
    };
    listRevisions: {
        params: {
            name: string;
        };
        query: undefined;
        body: undefined;
        result: {
            data: {
                revision: number;
                /** Null for a removal. */
                definition: AgentDefinition | null;
                author: string;
                createdAt: string;
            }[];
        };
    };
    listRuns: {
        params: undefined;
        query: {
            /** The id of the last item of the page before. */
            after?: string;
            limit?: number;
            /** By the time of making. */
            order?: "asc" | "desc";
            workflow?: string;
            /** `running` also gives those that are interrupted. */
            status?: "queued" | "running" | "paused" | "completed" | "failed" | "refused" | "limit" | "waiting" | "cancelled";
        };
        body: undefined;
        result: {
            data: RunSummary[];
            hasMore: boolean;
        };
    };
    listSandboxes: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            data: {
                /** Also that of its session, which has its events and its staged changes. */
                id: string;
                workspace: string | null;
                template: string | null;
                backend: string;
                /** Where its commands start. */
                cwd: string;
                ports: {
                    port: number;
                    hostPort: number;
                }[];
                metadata: Record<string, string>;
                createdAt: string;
                expiresAt: string;
            }[];
            hasMore: boolean;
        };
    };
    listSandboxFiles: {
        params: {
            id: string;
        };
        query: {
            /** As a command in the sandbox would name it. */
            path?: string;
            depth?: number;
        };
        body: undefined;
        result: {
            data: {
                path: string;
                type: "file" | "folder" | "link";
                size: number;
                mode: number;
                modifiedMs: number;
                /** Of a link. */
                target?: string;
            }[];
            hasMore: boolean;
        };
    };
    listSecrets: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            data: {
                name: string;
                /** The vault has it. */
                set: boolean;
            }[];
            hasMore: boolean;
        };
    };
    listSessionFiles: {
        params: {
            id: string;
        };
        query: {
            /** The folder. By default, the root. */
            path?: string;
            /** The path of the last item of the page before. */
            after?: string;
            limit?: number;
        };
        body: undefined;
        result: {
            data: {
                path: string;
                type: "file" | "folder" | "link";
                size: number;
            }[];
            hasMore: boolean;
        };
    };
    listSessions: {
        params: undefined;
        query: {
            /** The id of the last item of the page before. */
            after?: string;
            limit?: number;
            /** By the time of making. */
            order?: "asc" | "desc";
        };
        body: undefined;
        result: {
            data: Session[];
            hasMore: boolean;
        };
    };
    listTriggers: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            data: {
                project: string;
                workflow: string;
                source: "file" | "stored";
                /** Null for a workflow that cannot be read. */
                kind: "schedule" | "webhook" | null;
                cron: string | null;
                timezone: string | null;
                /** Where a webhook's deliveries go. */
                path: string | null;
                state: "active" | "paused" | "blocked";
                /** What blocks it, even while it is paused. */
                reason: string | null;
                nextTick: string | null;
                /** What came of its last tick, signed delivery or firing. */
                last: {
                    at: string;
                    outcome: "started" | "skipped" | "filtered" | "refused";
                    runId: string | null;
                    reason: string | null;
                } | null;
            }[];
            hasMore: boolean;
        };
    };
    listTurns: {
        params: {
            id: string;
        };
        query: {
            /** The id of the last item of the page before. */
            after?: string;
            limit?: number;
            /** By the time of making. */
            order?: "asc" | "desc";
        };
        body: undefined;
        result: {
            data: TurnRecord[];
            hasMore: boolean;
        };
    };
    listWorkflowRevisions: {
        params: {
            name: string;
        };
        query: {
            /** The last revision of the page before. */
            after?: number;
            /** A page has 10 at most. */
            limit?: number;
        };
        body: undefined;
        result: {
            data: {
                revision: number;
                /** Null for a removal. */
                definition: Record<string, unknown> | null;
                /** Where its runs work, unless one names another. */
                workspace?: string;
                author: string;
                createdAt: string;
            }[];
            hasMore: boolean;
        };
    };
    listWorkflows: {
        params: undefined;
        query: {
            /** The id of the last item of the page before. */
            after?: string;
            limit?: number;
            order?: "asc" | "desc";
        };
        body: undefined;
        result: {
            data: Workflow[];
            hasMore: boolean;
        };
    };
    listWorkspaceFiles: {
        params: {
            name: string;
        };
        query: {
            /** The folder. By default, the root. */
            path?: string;
            /** The path of the last item of the page before. */
            after?: string;
            limit?: number;
        };
        body: undefined;
        result: {
            data: {
                path: string;
                type: "file" | "folder" | "link";
                size: number;
            }[];
            hasMore: boolean;
        };
    };
    listWorkspaces: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            data: {
                name: string;
                source: {
                    type: "empty";
                } | {
                    type: "git";
                    url: string;
                    ref: string | null;
                    /** What was checked out. Null for a repository with no commit. */
                    commit: string | null;
                } | {
                    type: "upload";
                    /** The first `.git` folders that the archive held. */
                    leftOut: string[];
                } | {
                    type: "host";
                };
                /** Null for a host folder. */
                createdAt: string | null;
            }[];
            hasMore: boolean;
        };
    };
    makeSandboxFolder: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** As a command in the sandbox would name it. */
            path: string;
        };
        result: {
            created: boolean;
        };
    };
    me: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            project: string;
            roles: ("viewer" | "runner" | "approver" | "editor" | "gateway" | "admin")[];
            /** What those roles allow. */
            permissions: ("identify" | "read" | "follow" | "review" | "run" | "remove" | "oversee" | "approve" | "converse" | "sandbox" | "publish" | "prepare" | "edit" | "schedule" | "removeAny" | "gateway" | "administer")[];
            keyId: string | null;
            /** The key's. */
            name: string | null;
            expiresAt: string | null;
            keepAliveSeconds: number;
        };
    };
    moveSandboxFile: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** As a command in the sandbox would name it. */
            from: string;
            /** As a command in the sandbox would name it. */
            to: string;
        };
        result: {
            path: string;
            type: "file" | "folder" | "link";
            size: number;
            mode: number;
            modifiedMs: number;
            /** Of a link. */
            target?: string;
        };
    };
    openPullRequest: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** The new branch's name. By default, paddock/ and the session's id. */
            branch?: string;
            /** By default, the task's first line. */
            title?: string;
            /** Shown as plain text, in place of the agent's last answer. */
            summary?: string;
            /** The branch to merge into. By default the one that the workspace tracks, or else the default one. */
            base?: string;
            /** The remote to push to. By default, the one that `git push` would use. */
            remote?: string;
            /** From a fork: the remote that gets the pull request. */
            baseRemote?: string;
            draft?: boolean;
            /** The issues that merging it closes. */
            closes?: number[];
            /** Issues that it only names. */
            refs?: number[];
            /** Their numbers in the diff. By default, all. */
            hunks?: number[];
            /** The governing files to apply, by name. */
            accept?: string[];
            /** The diff's. If the changes are others by now, the reply is 409. */
            digest?: string;
        };
        result: {
            id: string;
            branch: string;
            commit: string;
            base: string | null;
            commits: {
                commit: string;
                subject: string;
            }[];
            checkpoint: {
                seq: number;
                hash: string;
            };
            applied: string[];
            merged: string[];
            held: string[];
            withheld: string[];
            leftOut: {
                path: string;
                reason: "git" | "ignored" | "denied" | "read_only" | "unsupported";
            }[];
            hunksLeft: number;
            commitsLost: string | null;
            /** False if an earlier request made the branch, from the same work. */
            created: boolean;
            url: string;
            number: number;
            state: "open" | "closed" | "merged";
            baseBranch: string;
            /** False if an earlier request opened it. */
            opened: boolean;
        };
    };
    pauseTriggers: {
        params: {
            workflow: string;
        };
        query: undefined;
        body: {
            /** By default, all that the workflow has. */
            kind?: "schedule" | "webhook";
        };
        result: {
            data: {
                project: string;
                workflow: string;
                source: "file" | "stored";
                /** Null for a workflow that cannot be read. */
                kind: "schedule" | "webhook" | null;
                cron: string | null;
                timezone: string | null;
                /** Where a webhook's deliveries go. */
                path: string | null;
                state: "active" | "paused" | "blocked";
                /** What blocks it, even while it is paused. */
                reason: string | null;
                nextTick: string | null;
                /** What came of its last tick, signed delivery or firing. */
                last: {
                    at: string;
                    outcome: "started" | "skipped" | "filtered" | "refused";
                    runId: string | null;
                    reason: string | null;
                } | null;
            }[];
            hasMore: boolean;
        };
    };
    putDefinition: {
        params: {
            name: string;
        };
        query: undefined;
        body: {
            definition: AgentDefinition;
            /** The one that this replaces, or 0 for none. Otherwise 409. */
            revision?: number;
        };
        result: Agent;
    };
    putWorkflow: {
        params: {
            name: string;
        };
        query: undefined;
        body: {
            /** With the keys of a workflow file. */
            definition?: Record<string, unknown>;
            /** In place of `definition`: the text of such a file. */
            yaml?: string;
            /** Where its runs work, unless one names another. */
            workspace?: string;
            /** The one that this replaces, or 0 for none. Otherwise 409. */
            revision?: number;
        };
        result: Workflow;
    };
    readProcess: {
        params: {
            id: string;
            pid: number;
        };
        query: {
            /** The `next` of the reply before. */
            after?: number;
            /** For any reader but the one that started it, so as to take nothing from that one. */
            watch?: boolean;
        };
        body: undefined;
        result: {
            pid: number;
            command: string;
            background: boolean;
            /** Null while it runs. */
            exitCode: number | null;
            timedOut: boolean;
            chunks: {
                stream: "stdout" | "stderr";
                base64: string;
            }[];
            /** The `after` for what follows. With an `exit_code`, nothing does. */
            next: number;
            /** Earlier output is no longer kept. */
            dropped: boolean;
        };
    };
    readSandboxFile: {
        params: {
            id: string;
        };
        query: {
            /** As a command in the sandbox would name it. */
            path?: string;
        };
        body: undefined;
        result: Uint8Array;
    };
    readSessionFile: {
        params: {
            id: string;
        };
        query: {
            path?: string;
        };
        body: undefined;
        result: Uint8Array;
    };
    readWorkspaceFile: {
        params: {
            name: string;
        };
        query: {
            path?: string;
        };
        body: undefined;
        result: Uint8Array;
    };
    removeSandboxFile: {
        params: {
            id: string;
        };
        query: {
            /** As a command in the sandbox would name it. */
            path?: string;
        };
        body: undefined;
        result: undefined;
    };
    resumeRun: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** Tries again the steps that had not finished. */
            retry?: boolean;
        };
        result: RunSummary;
    };
    resumeTriggers: {
        params: {
            workflow: string;
        };
        query: undefined;
        body: {
            /** By default, all that the workflow has. */
            kind?: "schedule" | "webhook";
        };
        result: {
            data: {
                project: string;
                workflow: string;
                source: "file" | "stored";
                /** Null for a workflow that cannot be read. */
                kind: "schedule" | "webhook" | null;
                cron: string | null;
                timezone: string | null;
                /** Where a webhook's deliveries go. */
                path: string | null;
                state: "active" | "paused" | "blocked";
                /** What blocks it, even while it is paused. */
                reason: string | null;
                nextTick: string | null;
                /** What came of its last tick, signed delivery or firing. */
                last: {
                    at: string;
                    outcome: "started" | "skipped" | "filtered" | "refused";
                    runId: string | null;
                    reason: string | null;
                } | null;
            }[];
            hasMore: boolean;
        };
    };
    retireAnchor: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: {
            id: string;
            project: string;
            person: string;
            installation: string;
            status: "active" | "conflict" | "retired";
            /** The id of the key that signs the trail. */
            key: string;
            publicKey: string;
            checkpoints: number;
            lastSeq: number;
            /** The first thing sent that did not continue the trail. */
            conflict: {
                at: string;
                reason: string;
                line: string | null;
            } | null;
            createdAt: string;
            updatedAt: string;
            retiredAt: string | null;
        };
    };
    revokeKey: {
        params: {
            id: string;
        };
        query: undefined;
        body: undefined;
        result: undefined;
    };
    run: {
        params: undefined;
        query: undefined;
        body: {
            prompt: string;
            /** A workspace's name. By default `default`, or failing that an empty one of its own. */
            workspace?: string;
            /** An agent's name. */
            agent?: string;
            /** PROVIDER/MODEL or an alias, in place of the agent's. */
            model?: string;
            /** In place of the agent's. */
            runtime?: "native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command";
            /** Added to the agent's own. */
            instructions?: string;
            mode?: "staged" | "read_only";
            /** For the whole session. It cannot be above the policy's. */
            maxCostUsd?: number;
            /** The same, in tokens. */
            maxTokens?: number;
            /** Model calls in a turn. */
            maxSteps?: number;
            /** What a rule that says ask does. By default, wait. */
            onAsk?: "wait" | "deny";
            /** Whether a person can answer frames. A turn's own holds for that turn only. */
            frames?: boolean;
            metadata?: Record<string, string>;
        };
        result: TurnRecord;
    };
    runSandboxAgent: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** An agent's name. */
            agent?: string;
            /** PROVIDER/MODEL or an alias, in place of the agent's. */
            model?: string;
            /** In place of the agent's. */
            runtime?: "native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command";
            /** Added to the agent's own. */
            instructions?: string;
            /** For the whole session. It cannot be above the policy's. */
            maxCostUsd?: number;
            /** The same, in tokens. */
            maxTokens?: number;
            /** Model calls in a turn. */
            maxSteps?: number;
            prompt: string;
        };
        result: {
            /** The agent's session. */
            id: string;
            status: "completed" | "failed" | "refused" | "limit" | "waiting" | "cancelled";
            text: string;
            usage: Usage;
            error?: {
                message: string;
                remedy: string;
            };
        };
    };
    signalProcess: {
        params: {
            id: string;
            pid: number;
        };
        query: undefined;
        body: {
            signal: "SIGINT" | "SIGTERM" | "SIGKILL" | "SIGHUP" | "SIGQUIT" | "SIGUSR1" | "SIGUSR2" | "SIGSTOP" | "SIGCONT";
        };
        result: undefined;
    };
    signalRun: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            name: string;
            /** The waiting step's output. */
            payload?: unknown;
        };
        result: {
            /** It counts from 1 in each run. */
            number: number;
        };
    };
    skipStep: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** A step's path, such as `post`, `label[3]` or `deploy/build`. */
            step: string;
        };
        result: RunSummary;
    };
    startProcess: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            /** A shell script, or a program and its arguments. */
            command: string | (string | "")[];
            /** What a script is written in. */
            language?: "python" | "javascript" | "shell";
            cwd?: string;
            env?: Record<string, string>;
            /** All of its input, unless `keep_stdin` is set. */
            stdin?: string;
            /** Leave its input open for more. */
            keepStdin?: boolean;
            /** It never waits for a reader, so only its latest output is kept. */
            background?: boolean;
            /** By default, it may run for as long as the sandbox lives. */
            timeoutSeconds?: number;
        };
        result: {
            pid: number;
            command: string;
            background: boolean;
            /** Null while it runs. */
            exitCode: number | null;
            timedOut: boolean;
            chunks: {
                stream: "stdout" | "stderr";
                base64: string;
            }[];
            /** The `after` for what follows. With an `exit_code`, nothing does. */
            next: number;
            /** Earlier output is no longer kept. */
            dropped: boolean;
        };
    };
    startRun: {
        params: undefined;
        query: undefined;
        body: {
            /** A workflow's name. Only in process can it be a file's path. */
            workflow: string;
            inputs?: Record<string, unknown>;
            /** By default the workflow's, and failing that as for a session. */
            workspace?: string;
            /** For the whole run. It can only lower a cap. */
            maxCostUsd?: number;
            /** The same, in tokens. */
            maxTokens?: number;
            /** What a rule that says ask does. By default, wait. */
            onAsk?: "wait" | "deny";
            metadata?: Record<string, string>;
        };
        result: RunSummary;
    };
    startTurn: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            prompt: string;
            /** An agent's name. */
            agent?: string;
            /** PROVIDER/MODEL or an alias, in place of the agent's. */
            model?: string;
            /** In place of the agent's. */
            runtime?: "native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command";
            /** Added to the agent's own. */
            instructions?: string;
            mode?: "staged" | "read_only";
            /** For the whole session. It cannot be above the policy's. */
            maxCostUsd?: number;
            /** The same, in tokens. */
            maxTokens?: number;
            /** Model calls in a turn. */
            maxSteps?: number;
            /** What a rule that says ask does. By default, wait. */
            onAsk?: "wait" | "deny";
            /** Whether a person can answer frames. A turn's own holds for that turn only. */
            frames?: boolean;
        };
        result: TurnRecord;
    };
    statSandboxFile: {
        params: {
            id: string;
        };
        query: {
            /** As a command in the sandbox would name it. */
            path?: string;
        };
        body: undefined;
        result: {
            path: string;
            type: "file" | "folder" | "link";
            size: number;
            mode: number;
            modifiedMs: number;
            /** Of a link. */
            target?: string;
        };
    };
    streamRun: {
        params: {
            id: string;
        };
        query: {
            /** The `seq` of the last event that was read. `Last-Event-ID` beats it. */
            after?: number;
            /** `wait` also stops where the run is paused, or needs an answer or a signal. */
            until?: "wait" | "end";
            /** Only waits, questions and the result. */
            brief?: boolean;
        };
        body: undefined;
        result: undefined;
    };
    streamSession: {
        params: {
            id: string;
        };
        query: {
            /** The `seq` of the last event that was read. `Last-Event-ID` beats it. */
            after?: number;
        };
        body: undefined;
        result: undefined;
    };
    streamTurn: {
        params: {
            id: string;
        };
        query: {
            /** The `seq` of the last event that was read. `Last-Event-ID` beats it. */
            after?: number;
        };
        body: undefined;
        result: undefined;
    };
    undoApply: {
        params: {
            id: string;
        };
        query: undefined;
        body: Record<string, never>;
        result: {
            id: string;
            restored: string[];
        };
    };
    updatePerson: {
        params: {
            name: string;
        };
        query: undefined;
        body: {
            /** Null removes it. */
            dailyCostUsd: number | null;
        };
        result: {
            /** The name that their keys share. */
            name: string;
            project: string;
            /** Their own cap. Those of the policy hold as well. */
            dailyCostUsd: number | null;
            /** Through the team gateway, since midnight UTC. */
            spentTodayUsd: number;
        };
    };
    updateSession: {
        params: {
            id: string;
        };
        query: undefined;
        body: {
            metadata: Record<string, string>;
        };
        result: Session;
    };
    uploadWorkspace: {
        params: {
            name: string;
        };
        query: {
            /** Folders to take off the start of each name. */
            strip?: number;
        };
        body: Uint8Array;
        result: {
            name: string;
            source: {
                type: "empty";
            } | {
                type: "git";
                url: string;
                ref: string | null;
                /** What was checked out. Null for a repository with no commit. */
                commit: string | null;
            } | {
                type: "upload";
                /** The first `.git` folders that the archive held. */
                leftOut: string[];
            } | {
                type: "host";
            };
            /** Null for a host folder. */
            createdAt: string | null;
        };
    };
    validateAgent: {
        params: undefined;
        query: undefined;
        body: {
            /** A workspace's name. By default `default`, or failing that an empty one of its own. */
            workspace?: string;
            /** An agent's name. */
            agent?: string;
            /** PROVIDER/MODEL or an alias, in place of the agent's. */
            model?: string;
            /** In place of the agent's. */
            runtime?: "native" | "codex" | "claude-code" | "qwen-code" | "acp" | "cursor" | "command";
            /** Added to the agent's own. */
            instructions?: string;
            mode?: "staged" | "read_only";
            /** For the whole session. It cannot be above the policy's. */
            maxCostUsd?: number;
            /** The same, in tokens. */
            maxTokens?: number;
            /** Model calls in a turn. */
            maxSteps?: number;
            /** What a rule that says ask does. By default, wait. */
            onAsk?: "wait" | "deny";
            /** Whether a person can answer frames. A turn's own holds for that turn only. */
            frames?: boolean;
            /** In place of `agent`. It takes an editor. */
            definition?: Record<string, unknown>;
        };
        result: {
            valid: boolean;
            runtime?: string;
            model?: string;
            error?: {
                code: "invalid_request" | "unsupported" | "not_latest" | "previous_response_not_latest" | "previous_response_not_found" | "unauthenticated" | "limit" | "forbidden" | "refused" | "locked" | "not_found" | "model_not_found" | "method_not_allowed" | "timeout" | "busy" | "waiting" | "conflict" | "too_large" | "wrong_media_type" | "idempotency_mismatch" | "source_failed" | "rate_limited" | "queue_full" | "too_many_subscribers" | "headers_too_large" | "internal" | "sandbox_gone" | "provider_failed" | "forge_failed" | "unavailable" | "draining";
                message: string;
                remedy: string;
                param?: string;
            };
        };
    };
    validateWorkflow: {
        params: undefined;
        query: undefined;
        body: {
            /** A workflow's name. Only in process can it be a file's path. */
            workflow?: string;
            inputs?: Record<string, unknown>;
            /** By default the workflow's, and failing that as for a session. */
            workspace?: string;
            /** For the whole run. It can only lower a cap. */
            maxCostUsd?: number;
            /** The same, in tokens. */
            maxTokens?: number;
            /** What a rule that says ask does. By default, wait. */
            onAsk?: "wait" | "deny";
            /** In place of the stored one. It takes an editor. */
            definition?: Record<string, unknown>;
            /** In place of `definition`: the text of such a file. */
            yaml?: string;
        };
        result: {
            valid: boolean;
            error?: {
                code: "invalid_request" | "unsupported" | "not_latest" | "previous_response_not_latest" | "previous_response_not_found" | "unauthenticated" | "limit" | "forbidden" | "refused" | "locked" | "not_found" | "model_not_found" | "method_not_allowed" | "timeout" | "busy" | "waiting" | "conflict" | "too_large" | "wrong_media_type" | "idempotency_mismatch" | "source_failed" | "rate_limited" | "queue_full" | "too_many_subscribers" | "headers_too_large" | "internal" | "sandbox_gone" | "provider_failed" | "forge_failed" | "unavailable" | "draining";
                message: string;
                remedy: string;
                param?: string;
            };
        };
    };
    verifyAudit: {
        params: undefined;
        query: undefined;
        body: undefined;
        result: {
            /** A check is under way. Ask again for its result. */
            checking: boolean;
            /** From then on, a request starts another. */
            nextCheckAt: string | null;
            /** Of the last check that ended. */
            result: {
                /** The whole trail verifies, with the entries of every project. */
                ok: boolean;
                checkedAt: string;
                /** The id of the key that signs it. */
                key: string | null;
                /** The project's own. With a problem, the count stops before it. */
                entries: number;
                /** Those of them that follow the last checkpoint. */
                unsignedEntries: number;
                lastCheckpoint: {
                    seq: number;
                    at: string;
                } | null;
                /** Some entries, of any project, could not be written. */
                hasLosses: boolean;
                /** How many `paddock audit verify` has for the operator. */
                warnings: number;
                problem: {
                    entry: number | null;
                    message: string;
                    remedy: string;
                } | null;
            } | null;
        };
    };
    writeProcess: {
        params: {
            id: string;
            pid: number;
        };
        query: undefined;
        body: {
            base64?: string;
            close?: boolean;
        };
        result: undefined;
    };
    writeSandboxFile: {
        params: {
            id: string;
        };
        query: {
            /** As a command in the sandbox would name it. */
            path?: string;
        };
        body: Uint8Array;
        result: {
            path: string;
            type: "file" | "folder" | "link";
            size: number;
            mode: number;
            modifiedMs: number;
            /** Of a link. */
            target?: string;
        };
    };
    writeWorkspaceFile: {
        params: {
            name: string;
        };
        query: {
            path?: string;
            /** For a governing file, the same path again. */
            accept?: string;
            /** By default a file keeps its mode, and a new one is not. */
            executable?: boolean;
        };
        body: Uint8Array;
        result: undefined;
    };
}
