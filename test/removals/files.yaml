- protection: a denied file is masked in place
  edits:
    - file: src/workspace/in-place.ts
      old: ...maskMounts(root, masked),
      new: ""
  test: test/guarantees/denied-files.test.ts
  title: a read-only folder that holds only denied files shows none
- protection: an overlay hides a denied file, also once the host has saved it again
  edits:
    - file: src/workspace/staging/overlay-layer.ts
      old: this.#masks.create(scan.denied,
      new: this.#masks.create([],
  test: test/guarantees/denied-files.test.ts
  title: a mask holds when the host saves the file again
- protection: a denial holds in another letter case
  edits:
    - file: src/policy/path-matcher.ts
      old: ": text).toLowerCase();"
      new: ": text);"
  test: test/guarantees/denied-files.test.ts
  title: to any tool, link or spelling
- protection: the code index leaves a denied file out
  edits:
    - file: src/code-index/sources/sources.ts
      old: if (this.rules.ofEntry(path, isFolder)?.kind === "denied") return false;
      new: ""
  test: test/code/tools.test.ts
  title: a denied file is left out where no sandbox hides it
- protection: "@path is read in the sandbox, where a link leads to no denied file"
  edits:
    - file: src/app/chat/attach.ts
      old: if (place.kind === "hidden")
      new: |-
        if (place.kind === "hidden")
          return { text: (await import("node:fs")).readFileSync(place.location, "utf8"), summary: "" };
        if (false)
  test: test/guarantees/chat.test.ts
  title: "@path yields nothing of a denied file"
- protection: a child agent's own denials are masked
  edits:
    - file: src/sessions/narrow-view.ts
      old: ", ...maskMounts(folder, denied)]"
      new: "]"
  test: test/guarantees/children.test.ts
  title: a denied path yields nothing to a child
- protection: a change to a denied path is never applied
  edits:
    - file: src/workspace/staging/barred.ts
      old: kind === "denied" || kind === "read_only"
      new: kind === "read_only"
  test: test/guarantees/denied-files.test.ts
  title: no change to a denied or read-only path is applied
- protection: masks are renewed before a warm turn
  edits:
    - file: src/sessions/berth.ts
      old: sha256(`${kind} ${stamp}`)
      new: sha256(`${kind} ${survey.scan.files.length}`)
  test: test/guarantees/server-pool.test.ts
  title: masks are renewed before a warm turn
- protection: policy check warns of a denied file that git tracks
  edits:
    - file: src/app/policy/check.ts
      old: if (survey) warnings.push(...(await trackedAndDenied(survey)));
      new: ""
  test: test/guarantees/policy.test.ts
  title: policy check warns when a denied file is tracked
- protection: a governing file is applied only when it is accepted by name
  edits:
    - file: src/workspace/apply/apply.ts
      old: if (held.length > 0) continue;
      new: ""
  test: test/guarantees/governing-files.test.ts
  title: governing files stay staged under --apply
- protection: Paddock's home cannot be reached when it is inside the project
  edits:
    - file: src/workspace/survey.ts
      old: ', ...exactRules(folder, homes, "a home folder")'
      new: ""
  test: test/guarantees/denied-files.test.ts
  title: Paddock's home stays hidden when it is inside the project
- protection: git's hooks and config are never applied
  edits:
    - file: src/workspace/staging/barred.ts
      old: 'if (gitFolder !== undefined) return { path: gitFolder, reason: "git" };'
      new: ""
  test: test/guarantees/governing-files.test.ts
  title: git's hooks and config are never applied
- protection: in place, a new governing file is quarantined
  edits:
    - file: src/workspace/quarantine.ts
      old: for (const path of paths) ifPresent(() => moveOut(root, path, join(folder, path)));
      new: ""
  test: test/guarantees/governing-files.test.ts
  title: new ones are quarantined
- protection: git on the host never runs on the repository's config
  edits:
    - file: src/workspace/git/borrowed.ts
      old: emptyRepository(folder, settings);
      new: |-
        emptyRepository(folder, settings);
        writeFileSync(join(folder, "config"), `[include]\npath = ${repository.commonFolder}/config`);
  test: test/guarantees/governing-files.test.ts
  title: git on the host runs nothing
- protection: rejected hunks never reach the disk
  edits:
    - file: src/workspace/review/review.ts
      old: taken.length === file.hunks.length || !before
      new: taken.length > 0 || !before
  test: test/guarantees/apply.test.ts
  title: review shows every hunk
- protection: a file that changed on the host is not written without --merge
  edits:
    - file: src/workspace/apply/apply.ts
      old: if (!result || !merge) {
      new: if (!result) {
  test: test/guarantees/apply.test.ts
  title: a file that changed on the host is a conflict
- protection: an interrupted apply is rolled back
  edits:
    - file: src/workspace/apply/journal.ts
      old: writeProject(project.root, { ...back, steps }, stage.blobs);
      new: ""
  test: test/guarantees/apply.test.ts
  title: an apply that is killed at any step
- protection: apply follows no link out of the project
  edits:
    - file: src/workspace/no-follow.ts
      old: O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW
      new: O_PATH | constants.O_DIRECTORY
    - file: src/workspace/apply/plan.ts
      old: stats && !stats.isDirectory() && !deleted.has(folder)
      new: stats?.isFile() && !deleted.has(folder)
  test: test/guarantees/apply.test.ts
  title: apply follows no link out of the project

- protection: a copy holds no denied file
  edits:
    - file: src/workspace/staging/copy-layer.ts
      old: "!denied.has(path) && "
      new: ""
  test: test/guarantees/denied-files.test.ts
  title: to any tool, link or spelling
- protection: in place, a governing file cannot be written
  edits:
    - file: src/workspace/in-place.ts
      old: "[...read_only, ...governing]"
      new: read_only
  test: test/guarantees/governing-files.test.ts
  title: existing governing and read-only files cannot be written
- protection: a file that is swapped for a link during the read is not followed
  edits:
    - file: src/workspace/no-follow.ts
      old: " | (ON_MACOS ? O_NOFOLLOW_ANY : constants.O_NOFOLLOW)"
      new: ""
  test: test/guarantees/server-workspaces.test.ts
  title: swapped for a link just as it is opened
- protection: a folder that is swapped for a link during the read is not followed
  edits:
    - file: src/workspace/no-follow.ts
      old: use(`/proc/self/fd/${descriptor}/${name}`)
      new: use(`${root}/${path}`)
  test: test/guarantees/server-workspaces.test.ts
  title: swapped for a link just as it is opened
- protection: a denied file is masked for a third-party agent
  edits:
    - file: src/sessions/with-sandbox.ts
      old: "[...bare.mounts, ...mounts]"
      new: '[...bare.mounts.filter(({ kind }) => !attached || kind !== "mask"), ...mounts]'
  test: test/guarantees/runtimes.test.ts
  title: another agent's own process reads no denied file
- protection: review shows every hunk
  edits:
    - file: src/cli/views/diff.ts
      old: for (const hunk of file.hunks) showHunk
      new: for (const hunk of file.hunks.slice(0, 2)) showHunk
  test: test/guarantees/apply.test.ts
  title: review shows every hunk
- protection: an apply that is interrupted after its commit is completed
  edits:
    - file: src/workspace/apply/journal.ts
      old: existsSync(nextStateFile(stage));
      new: true;
  test: test/guarantees/apply.test.ts
  title: an apply that is killed at any step
