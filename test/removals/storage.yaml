- protection: a stored definition holds only what its author set
  edits:
    - file: src/agents/schema.ts
      old: z.enum(["write", "read_only"]).optional()
      new: z.enum(["write", "read_only"]).default("write")
  test: test/server/definitions.test.ts
  title: holds only what was set
- protection: a migration's way down undoes only what its way up did
  edits:
    - file: src/store/migrations/handover.ts
      old: '  for (const column of COLUMNS) await schema.alterTable("turns").dropColumn'
      new: '  for (const column of [...COLUMNS, "echo"]) await schema.alterTable("turns").dropColumn'
  test: test/migrations.test.ts
  title: each migration goes up and down
- protection: the docs and the deployment's files follow the declaration of settings
  edits:
    - file: deploy/workloads.yaml
      old: |2
              PADDOCK_TOKEN: ${PADDOCK_TOKEN:?set it in .env, as example.env says}
      new: ""
  test: test/docs.test.ts
  title: are those of the declaration
- protection: the chart's migration gets the common settings
  edits:
    - file: deploy/helm/paddock/templates/migration.yaml
      old: '{{- include "paddock.env" $it | trim | nindent 12 }}'
      new: "- { name: PADDOCK_HOME, value: /data/home }"
  test: test/cluster/deploy.test.ts
  title: give each workload its declared settings
- protection: the chart's worker gets the common settings
  edits:
    - file: deploy/helm/paddock/templates/deployments.yaml
      old: '{{- include "paddock.env" $it | trim | nindent 12 }}'
      new: '{{- include "paddock.env" (dict "root" $ "workload" (eq $it.workload "worker" | ternary "migration" $it.workload)) | trim | nindent 12 }}'
  test: test/cluster/deploy.test.ts
  title: give each workload its declared settings
