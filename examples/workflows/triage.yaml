# Labels issues eight at a time for at most $2, asks you, and then posts the labels.
name: triage
inputs: { issues: { type: array } }
limits: { max_cost_usd: 2 }
on:
  webhook: { secret: TRIAGE_HOOK, inputs: { issues: "${{ event.body.issues }}" } }
steps:
  - id: label
    for_each: ${{ inputs.issues }}
    max_concurrent: 8
    do:
      model: { prompt: "Label this issue: ${{ item.title }}" }
  - id: check
    needs: [label]
    human: { message: "Post ${{ size(steps.label.output) }} labels?" }
  - id: post
    needs: [check]
    if: ${{ steps.check.output.approved }}
    run: ./post.sh "$LABELS"
    env: { LABELS: "${{ steps.label.output }}" }
outputs: { labels: "${{ steps.label.output }}" }
