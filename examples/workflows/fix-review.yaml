# Codex makes a change, the tests run on it, and Claude Code reviews it. The change stays staged for you.
name: fix-review
inputs:
  task: { type: string }
limits: { max_cost_usd: 10 }
steps:
  - id: fix
    agent: { name: fixer, prompt: "${{ inputs.task }}" }
    timeout: 30m

  - id: test
    needs: [fix]
    run: npm test
    idempotent: true
    on_error: continue

  - id: review
    needs: [test]
    agent:
      name: reviewer
      prompt: |
        Review the uncommitted changes in this project.
        The task was: ${{ inputs.task }}
        The tests ended with exit code ${{ steps.test.output.exit_code }}.
      schema:
        type: object
        properties:
          approved: { type: boolean }
          comments: { type: string }
        required: [approved, comments]
    idempotent: true

  - id: revise
    needs: [review]
    if: ${{ !steps.review.output.approved }}
    agent:
      name: fixer
      prompt: |
        Your task was: ${{ inputs.task }}
        A reviewer has read your changes. Deal with these comments:
        ${{ steps.review.output.comments }}
    timeout: 30m

outputs:
  review: ${{ steps.review.output }}
  revised: ${{ steps.revise.status == 'completed' }}
