# Made by `node scripts/schemas.mjs`. Do not edit.
token:
  variable: PADDOCK_TOKEN
  workloads: server
  secret: true
  needed: true
audit_key:
  variable: PADDOCK_AUDIT_KEY
  workloads: server worker
  secret: true
  needed: true
master_key:
  variable: PADDOCK_MASTER_KEY
  workloads: server worker
  secret: true
  needed: true
home:
  variable: PADDOCK_HOME
  workloads: server worker migration
host:
  variable: PADDOCK_HOST
  workloads: server worker
  default: 127.0.0.1
port:
  variable: PADDOCK_PORT
  workloads: server
  default: 7420
public_url:
  variable: PADDOCK_PUBLIC_URL
  workloads: server worker
workspaces:
  variable: PADDOCK_WORKSPACES
  workloads: server worker
  default: {}
mcp_timeout_seconds:
  variable: PADDOCK_MCP_TIMEOUT_SECONDS
  workloads: server
  default: 120
max_sandboxes:
  variable: PADDOCK_MAX_SANDBOXES
  workloads: server worker
  default: 256
lock_definitions:
  variable: PADDOCK_LOCK_DEFINITIONS
  workloads: server worker
  default: false
lock_commands:
  variable: PADDOCK_LOCK_COMMANDS
  workloads: server worker
  default: false
max_turns:
  variable: PADDOCK_MAX_TURNS
  workloads: server worker
  default: 64
max_queued:
  variable: PADDOCK_MAX_QUEUED
  workloads: server worker
  default: 256
max_runs:
  variable: PADDOCK_MAX_RUNS
  workloads: server worker
  default: 16
max_queued_runs:
  variable: PADDOCK_MAX_QUEUED_RUNS
  workloads: server worker
  default: 1000
warm_sandboxes:
  variable: PADDOCK_WARM_SANDBOXES
  workloads: server worker
  default: 64
warm_seconds:
  variable: PADDOCK_WARM_SECONDS
  workloads: server worker
  default: 300
max_subscribers:
  variable: PADDOCK_MAX_SUBSCRIBERS
  workloads: server
  default: 2000
requests_per_minute:
  variable: PADDOCK_REQUESTS_PER_MINUTE
  workloads: server worker
  default: 30000
cors_origins:
  variable: PADDOCK_CORS_ORIGINS
  workloads: server
  default: []
approval_webhook_url:
  variable: PADDOCK_APPROVAL_WEBHOOK_URL
  workloads: server worker
  secret: true
approval_webhook_format:
  variable: PADDOCK_APPROVAL_WEBHOOK_FORMAT
  workloads: server worker
  default: json
approval_webhook_secret:
  variable: PADDOCK_APPROVAL_WEBHOOK_SECRET
  workloads: server worker
  secret: true
approval_webhook_projects:
  variable: PADDOCK_APPROVAL_WEBHOOK_PROJECTS
  workloads: server worker
  default:
    - default
keep_alive_seconds:
  variable: PADDOCK_KEEP_ALIVE_SECONDS
  workloads: server
  default: 15
drain_seconds:
  variable: PADDOCK_DRAIN_SECONDS
  workloads: server worker
  default: 25
temporal_address:
  variable: PADDOCK_TEMPORAL_ADDRESS
  workloads: server worker
  needed: true
temporal_namespace:
  variable: PADDOCK_TEMPORAL_NAMESPACE
  workloads: server worker
  default: default
temporal_task_queue:
  variable: PADDOCK_TEMPORAL_TASK_QUEUE
  workloads: server worker
  default: paddock
temporal_tls:
  variable: PADDOCK_TEMPORAL_TLS
  workloads: server worker
temporal_tls_ca_file:
  variable: PADDOCK_TEMPORAL_TLS_CA_FILE
  workloads: server worker
temporal_tls_cert_file:
  variable: PADDOCK_TEMPORAL_TLS_CERT_FILE
  workloads: server worker
temporal_tls_key_file:
  variable: PADDOCK_TEMPORAL_TLS_KEY_FILE
  workloads: server worker
temporal_tls_server_name:
  variable: PADDOCK_TEMPORAL_TLS_SERVER_NAME
  workloads: server worker
temporal_api_key:
  variable: PADDOCK_TEMPORAL_API_KEY
  workloads: server worker
  secret: true
temporal_history_events:
  variable: PADDOCK_TEMPORAL_HISTORY_EVENTS
  workloads: server worker
  default: 10000
worker_port:
  variable: PADDOCK_WORKER_PORT
  workloads: worker
  default: 7421
worker_timeout_seconds:
  variable: PADDOCK_WORKER_TIMEOUT_SECONDS
  workloads: server worker
  default: 10
shared_home:
  variable: PADDOCK_SHARED_HOME
  workloads: server worker
  default: false
log_level:
  variable: PADDOCK_LOG_LEVEL
  workloads: server worker
  default: info
metrics_project:
  variable: PADDOCK_METRICS_PROJECT
  workloads: server worker
otlp_endpoint:
  variable: PADDOCK_OTLP_ENDPOINT
  workloads: server worker
retention_days:
  variable: PADDOCK_RETENTION_DAYS
  workloads: server worker
audit_retention_days:
  variable: PADDOCK_AUDIT_RETENTION_DAYS
  workloads: server worker
s3_bucket:
  variable: PADDOCK_S3_BUCKET
  workloads: server worker
  needed: true
s3_endpoint:
  variable: PADDOCK_S3_ENDPOINT
  workloads: server worker
s3_region:
  variable: PADDOCK_S3_REGION
  workloads: server worker
  default: us-east-1
s3_prefix:
  variable: PADDOCK_S3_PREFIX
  workloads: server worker
  default: paddock
s3_access_key_id:
  variable: PADDOCK_S3_ACCESS_KEY_ID
  workloads: server worker
  secret: true
  needed: true
s3_secret_access_key:
  variable: PADDOCK_S3_SECRET_ACCESS_KEY
  workloads: server worker
  secret: true
  needed: true
s3_session_token:
  variable: PADDOCK_S3_SESSION_TOKEN
  workloads: server worker
  secret: true
s3_sweep_seconds:
  variable: PADDOCK_S3_SWEEP_SECONDS
  workloads: server worker
  default: 300
s3_idle_seconds:
  variable: PADDOCK_S3_IDLE_SECONDS
  workloads: server worker
  default: 21600
s3_retry_seconds:
  variable: PADDOCK_S3_RETRY_SECONDS
  workloads: server worker
  default: 120
database_url:
  variable: PADDOCK_DATABASE_URL
  workloads: server worker migration
  secret: true
  needed: true
