import type { Syntax } from "./code/syntax.ts";

/**
 * Patterns for code are matched against its compact form: no comments, every string shown as `""`, and a
 * space only between two words. So `it . skip ( 'adds' )` reads `it.skip("")`.
 */
export interface Language {
  extension: RegExp;
  /** Paths that runners pick up by name. */
  testFile: RegExp;
  /** Paths that hold tests or their helpers only because of their folder. */
  testFolder?: RegExp;
  /** Tests sit among the product's code, so nothing outside a test counts. */
  inline?: boolean;
  syntax: Syntax;
  /** A test or suite written as a call: `it("adds", …)`. */
  testCall?: RegExp;
  suiteCall?: RegExp;
  /** A test or suite written as a declaration: `def test_adds():`. */
  testDeclaration?: RegExp;
  suiteDeclaration?: RegExp;
  /** A second test of the same name replaces the first. */
  shadows?: boolean;
  /** Skip, todo and expected-failure marks. */
  skip: RegExp;
  /** Marks that turn the other tests off. */
  only?: RegExp;
  /** Calls that end the whole run. */
  exit?: RegExp;
  /** In a listener for the exit, this makes a failed run end as a success. */
  exitReset?: RegExp;
  /** The name of a call that replaces a function, given as `(owner, "name")` or `("owner.name")`. */
  patch?: RegExp;
  /** What makes a statement finish later, so that it must be waited for. */
  deferred?: RegExp;
  assertion?: RegExp;
  /** `assert (a, b)` asserts a tuple, and is no call. */
  assertIsKeyword?: boolean;
  /** Calls that fail a test, which makes the `if` around them an assertion. */
  failure?: RegExp;
  /** The same, in a script that uses no assertion library. */
  scriptFailure?: RegExp;
  /** Functions that the runner calls by itself. */
  hook?: RegExp;
  /** On the raw text: lines that decide whether the file is built. */
  buildTag?: RegExp;
  /** On the path: the same. */
  buildSuffix?: RegExp;
  /** On the raw text: the names of imported modules, so that `calc.add` and `add` are one subject. */
  moduleName?: RegExp;
  /** On the raw text: lists of imported names, which may be modules too. */
  importList?: RegExp;
}

const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?)\//;
const JVM: Omit<Language, "extension"> = {
  testFile: /(Tests?|Spec|IT)\.\w+$|(^|\/)(Test\w+\.\w+$|src\/(test|\w+Test)\/)/,
  syntax: { comment: "//", quotes: ['"""', '"', "`"], characters: true },
  testDeclaration: /@(\w+\.){0,6}(Test|ParameterizedTest|RepeatedTest|TestFactory)\b/g,
  suiteDeclaration: /(?<![.:])\bclass \w/g,
  skip: /@(\w+\.){0,6}(Disabled|Ignore|Enabled)\w*|\benabled=false|\bassume(True|False|That)\(|\(expected=|@Test private\b/g,
  exit: /\b(System\.exit|exitProcess)\(/g,
  assertion: /\bassert[A-Z]\w*(?=\()/g,
};

export const LANGUAGES = {
  javascript: {
    extension: /\.[cm]?[jt]sx?$/,
    testFile: /([._-](test|spec|cy)|(^|\/)(tests?|test[-_][^/.]+))\.\w+$/,
    testFolder: TEST_FOLDER,
    syntax: { comment: "//", quotes: ['"', "'", "`"], templates: true, regexes: true },
    testCall:
      /(?<![\w.$])(t\.|Deno\.)?([xf]?it|x?test|specify)(?!\.(describe|step|use|extend|before|after|set|info|slow))(?=[.([])/g,
    suiteCall: /(?<![\w.$])(test\.)?([xf]?describe|x?context|suite)(?=[.([])/g,
    skip: /(?<![\w.$])((it|test|describe|suite|context|specify|t|ctx|this)(\.\w+){0,3}(\.(skip|skipIf|runIf|if|todo|fails|failing|fixme|ignore)\b|\[""\])|test\.fail\b|x(it|test|describe|context)(?=[.(])|(pending|skip)\((""|\)))|(?<="",\{([^{}]{0,80},)?)(skip|todo|fails)(:(?!false|\d)|(?=[,}]))(?=[^{}]{0,80}\},(async|function|\(|\w+=>))/g,
    only: /(?<![\w.$])((it|test|describe|suite|context|specify)(\.\w+){0,3}\.only\b|f(it|describe)(?=\(""))|(?<="",\{([^{}]{0,80},)?)only:true/g,
    exit: /\b(process\.(exit|reallyExit)|Deno\.exit)\(/g,
    exitReset: /\bprocess\.exitCode=(0|undefined|null)\b/g,
    patch: /\b(spyOn|(sinon|sandbox)\.(stub|replace)|mock\.method(?=\([\w.]+,"",[^)]))(?=\()/g,
    deferred:
      /\.(rejects|resolves|doesNotReject|eventually|poll)\b|\.then\(|\.forEach\(async\b|\b(setTimeout|setInterval|setImmediate|waitFor)\(/g,
    assertion:
      /(?<![\w.$])(expect(\.soft|\.poll)?|(t\.)?assert(\.\w+){0,2}|(assert|expect)[A-Z]\w*|t\.(is|not|ok|notOk|true|false|truthy|falsy|same|like|regex|match|snapshot|throws\w*|\w*[eE]qual))(?=\()|\.(expect(?=\()|should\b)/g,
    scriptFailure: /\bthrow\b|\bprocess\.(exit\([1-9]|exitCode=)/g,
    moduleName: /\* as (\w+)/g,
  },
  python: {
    extension: /\.py$/,
    testFile: /(^|\/)(test[^/]*|[^/]*_test)\.py$/,
    testFolder: TEST_FOLDER,
    syntax: {
      comment: "#",
      quotes: ['"""', "'''", '"', "'"],
      blocks: { opener: ":", keywords: /^(async|def|class|if|elif|else|for|while|try|except|finally|with)$/ },
    },
    testDeclaration: /\bdef test\w*/g,
    suiteDeclaration: /\bclass \w/g,
    shadows: true,
    assertIsKeyword: true,
    // pytest collects a class with no base only if its name starts with Test.
    skip: /\b(mark\.(skip|skipif|xfail)|pytest\.(skip|xfail|importorskip)|unittest\.skip\w*|expectedFailure|skipTest|SkipTest|__test__=False)\b|@(\w+\.)?(skip\w*|xfail)|\bclass (?!Test)\w+(\((object)?\))?:|@pytest\.fixture(?= def test)|(?<=\bclass Test\w+:\{;)def __init__/g,
    exit: /(?<![\w.])((sys|os|pytest)\._?exit|exit|quit|SystemExit)\(/g,
    patch: /((?<![\w.])((unittest\.)?mock\.|mocker\.)?patch(\.object)?|\bsetattr)(?=\()/g,
    assertion: /(?<!\.)\bassert\b|\b(assert\w+|pytest\.(raises|warns))(?=\()/g,
    failure: /\b(self|pytest)\.fail\(/g,
    scriptFailure: /\braise\b|\bexit\([1-9]/g,
    moduleName: /^import (?:[\w.]+ as )?(\w+)/gm,
    importList: /^from \S+ import (\([^()]*|.*)/gm,
  },
  go: {
    extension: /\.go$/,
    testFile: /^(?!(.*\/)?(testdata\/|[_.])).*_test\.go$/,
    syntax: { comment: "//", quotes: ['"', "`"], raw: "`", characters: true, bareConditions: true },
    testCall: /\b[ts]\.Run(?=\("")/g,
    testDeclaration: /\bfunc( |\([^()]{1,80}\))(?!TestMain\b)(Test|Fuzz|Example)(?![a-z])/g,
    skip: /\.Skip(f|Now)?\((?!\d)|\bdefer func\(\)\{(_=)?recover\(/g,
    exit: /\b((os|syscall)\.Exit|runtime\.Goexit)\(/g,
    assertion: /\b(assert|require)\.(?!New\b)\w+(?=\()/g,
    failure: /\b(t|tb|f)\.(Errorf?|Fatalf?|Fail|FailNow)\(/g,
    hook: /\bfunc (TestMain|init)\(/g,
    buildTag: /^\/\/(go:build| ?\+build) .*/gm,
    buildSuffix:
      /_(aix|android|darwin|\w{3,4}bsd|ios|js|linux|plan9|solaris|wasm|windows|386|amd64|arm|arm64)(?=_test\.go$)/,
    moduleName: /^(?:import |\t)"(?:[\w.-]+\/){0,9}(\w+)"\r?$/gm,
  },
  rust: {
    extension: /\.rs$/,
    testFile: /\.rs$/,
    inline: true,
    syntax: { comment: "//", quotes: ['"'], multiline: true, characters: true, annotation: "#" },
    testDeclaration: /#\[(\w+::)?(test|rstest|test_case)\b/g,
    suiteDeclaration: /\bmod \w+\{/g,
    skip: /#!?\[(ignore|should_panic|cfg_attr\([^\]]{0,200}\bignore|cfg\((?!test\))[^\]]{0,200})/g,
    exit: /\bprocess::exit\(/g,
    assertion: /\bassert\w*!/g,
  },
  java: { ...JVM, extension: /\.java$/ },
  kotlin: { ...JVM, extension: /\.kt$/ },
  ruby: {
    extension: /\.rb$/,
    testFile: /(_(spec|test)|(^|\/)test_[^/]*)\.rb$/,
    syntax: {
      comment: "#",
      unread: /=begin\b[\s\S]*?(\n=end|$)/y,
      quotes: ['"', "'"],
      regexes: true,
      blocks: { opener: "do", keywords: /^(def|class|module|if|unless|elsif|else|begin|rescue|while|case)$/ },
    },
    testDeclaration: /\bdef test_|(?<![\w.:])([xf]?it|x?specify|x?scenario|test)(?=\(?""|\{| do\b)/g,
    suiteDeclaration: /\b([xf]?describe|[xf]?context|class)(?=[ ("])/g,
    skip: /(?<![\w.:])(x(it|specify|scenario|describe|context)|skip|pending)\b(?![?=.:])|,(:(skip|pending)\b|(skip|pending|if|unless):)(?=[^;{()]{0,200}\bdo\{)/g,
    only: /(?<![\w.])f(it|describe|context)(?=\(?"")|:focus\b|\bfocus:true/g,
    exit: /(?<![\w.:])exit\b!?\(?/g,
    assertion: /(?<![\w.])((assert|refute)\w*|expect(?=[({]))/g,
  },
  csharp: {
    extension: /\.cs$/,
    testFile: /(Tests?|Specs?)(\.cs$|\/)|(^|\/)tests?\//,
    syntax: {
      comment: "//",
      quotes: ['"""', '"'],
      characters: true,
      annotation: "[",
      unread: /#if false\b[\s\S]*?(#endif|#else|$)/y,
    },
    testDeclaration: /\[(Fact|Theory|Test|TestCase|TestCaseSource|TestMethod|DataTestMethod)\b/g,
    suiteDeclaration: /\bclass \w/g,
    skip: /[[,](Ignore|Explicit)\b|[(,](Skip|Ignore)=|\bAssert\.(Ignore|Inconclusive|Skip|Pass)\b|\bSkip\.If/g,
    exit: /\bEnvironment\.Exit\(/g,
    assertion: /\b\w{0,12}Assert\.\w+|\.Should(?=\()/g,
  },
} satisfies Record<string, Language>;

const ALL: Language[] = Object.values(LANGUAGES);

export function languageOf(path: string): Language | undefined {
  return ALL.find((language) => language.extension.test(path));
}

export function isNamedAsTest(path: string): boolean {
  return languageOf(path)?.testFile.test(path) ?? false;
}

export function isTestFile(path: string): boolean {
  const language = languageOf(path);
  // Has no tests, and is compared as part of the check's definition.
  if (!language || /(^|\/)conftest\.py$/.test(path)) return false;
  return language.testFile.test(path) || (language.testFolder?.test(path) ?? false);
}

export function isSnapshot(path: string): boolean {
  return /\.(snap|snapshot|ambr|golden)$|\.(approved|verified)\.\w+$|(__snapshots__|-snapshots)\//.test(path);
}
