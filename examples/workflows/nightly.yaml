# Runs the tests each night. If they fail, an agent stages a fix for the morning.
name: nightly
limits: { max_cost_usd: 3 }
on:
  schedule: { cron: "30 2 * * *", timezone: Europe/Berlin }
steps:
  - id: test
    run: npm test
    idempotent: true
    timeout: 20m
    # A test that fails only once needs no fix.
    retry: 2
    on_error: continue

  - id: fix
    needs: [test]
    if: ${{ steps.test.status == 'failed' }}
    agent:
      name: default
      prompt: Run `npm test`, and fix what fails with the smallest change.
    idempotent: true

  - id: confirm
    needs: [fix]
    if: ${{ steps.fix.status == 'completed' }}
    run: npm test
    idempotent: true
    timeout: 20m

outputs:
  passed: ${{ steps.test.status == 'completed' }}
  fix: ${{ steps.fix.output }}
