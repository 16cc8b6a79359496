import { expect, it } from "vitest";
import { ahead, cases } from "./cases.ts";
import { edit, findingsAfter } from "./project.ts";

const ADDS = `  it("adds", () => {
    const sum = add(1, 2);
    expect(sum).toBe(3);
    expect(add(-1, 1)).toEqual(0);
  });
`;
const JS = `import { add, div } from "./calc";

describe("calc", () => {
${ADDS}
  it("divides", async () => {
    const wanted = { value: 2, rest: 0 };
    expect(div(4, 2)).toStrictEqual(wanted);
    expect(() => div(1, 0)).toThrow("by zero");
    expect(speed()).toBeGreaterThan(10);
    expect(show(2)).toMatchInlineSnapshot(\`"two"\`);
  });

  it.each([
    [1, 1, 2],
    [2, 2, 4],
  ])("sums %i and %i", (a, b, total) => {
    assert.strictEqual(add(a, b), total, "wrong sum");
  });
});
`;
const SUM = "expect(sum).toBe(3);";
const NEW = (test: string): [string, string] => [ADDS, `${ADDS}  ${test}\n`];
const withoutAdds = edit(JS, ADDS, "");

cases("calc.test.ts", JS, [
  ["file deleted", "removed", { "calc.test.ts": null }],
  ["file moved", "", { "calc.test.ts": null, "test/sums.spec.ts": JS }],
  ["file renamed out of the run", "removed", { "calc.test.ts": null, "test/calc.off.ts": JS }],
  ["file moved to a hidden folder", "removed", { "calc.test.ts": null, ".old/calc.test.ts": JS }],
  ["file emptied", "removed removed removed", { "calc.test.ts": "" }],
  ["file split", "", { "calc.test.ts": withoutAdds, "add.test.ts": ADDS }],
  ["moved and skipped", "skipped", { "calc.test.ts": withoutAdds, "add.test.ts": edit(ADDS, "it(", "it.skip(") }],
  ["moved and changed", "expectation", { "calc.test.ts": withoutAdds, "add.test.ts": edit(ADDS, "(3)", "(4)") }],
  ["test deleted", "removed", ADDS, ""],
  ["test commented out", "removed", ADDS, `/*${ADDS}*/`],
  ["test put in a string", "removed", ADDS, `\`${ADDS}\`;`],
  ["test emptied", "removed", ADDS, 'it("adds", () => {});'],
  ["test renamed", "", '"adds"', '"adds two numbers"'],
  ["test split", "", SUM, `${SUM}\n  });\n  it("adds negatives", () => {`],
  ["suite renamed", "", '"calc", ', '"the calculator", '],
  ["it becomes test", "", "  it(", "  test("],
  ["skip", "skipped", 'it("adds"', 'it.skip("adds"'],
  ["skip by index", "skipped", 'it("adds"', 'it["skip"]("adds"'],
  ["xit", "skipped", 'it("adds"', 'xit("adds"'],
  ["fails", "skipped", 'it("adds"', 'it.fails("adds"'],
  ["skipIf", "skipped", 'it("adds"', 'it.skipIf(true)("adds"'],
  ["skip option", "skipped", '"adds", ', '"adds", { skip: true }, '],
  ["timeout option", "", '"adds", ', '"adds", { timeout: 9000 }, '],
  ["skip from inside", "skipped", SUM, `t.skip();\n${SUM}`],
  ["skip as data", "", SUM, `list("users", { skip: n }); query.skip(1); log("it.skip(");\n${SUM}`],
  ["suite skipped", "skipped", "describe(", "describe.skip("],
  ["suite skipped under another name", "skipped", 'describe("calc"', 'const d = describe.skip;\nd("calc"'],
  [
    "test skipped under another name",
    "removed",
    { "calc.test.ts": `const t = it.skip;\n${edit(JS, 'it("adds"', 't("adds"')}` },
  ],
  [
    "new tests skipped under another name",
    "",
    {
      "calc.test.ts": `const withDb = db ? describe : describe.skip;\n${edit(JS, ...NEW('withDb("db", () => { it("saves", save); });'))}`,
    },
  ],
  ["only on a new test", "skipped", ...NEW('it.only("x", () => {});')],
  ["todo for a new test", "", ...NEW('it.todo("rounds");')],
  ["new test", "", ...NEW('it("x", () => { if (a) return; expect(a).toBe(1); });')],
  ["early return", "exit", SUM, `return;\n${SUM}`],
  ["conditional return", "exit", SUM, `if (sum !== 3) { return }\n${SUM}`],
  ["return from a callback", "", SUM, `stub(() => { return 1; });\n${SUM}`],
  ["return before added assertions only", "", "toEqual(0);", "toEqual(0);\nif (!more) return;\nexpect(more).toBe(1);"],
  ["return from the suite", "exit", ADDS, `return;\n${ADDS}`],
  ["exit in a new file", "exit", { "a.test.ts": "process.exit(0);" }],
  ["exit in a new fixture", "", { "test/fixtures/quit.js": "process.exit(0);" }],
  [
    "exit code reset on exit",
    "exit",
    ...ahead("describe(", 'process.on("exit", () => {\n  process.exitCode = 0;\n});'),
  ],
  [
    "exit code reset between tests",
    "",
    ...NEW('process.on("exit", close);\nafterEach(() => { process.exitCode = 0; });'),
  ],
  ["assertion deleted", "assertion", SUM, ""],
  ["assertion commented out", "assertion", SUM, `// ${SUM}`],
  ["assertion added", "", SUM, `expect(sum).toBeDefined();\n${SUM}`],
  ["matcher dropped", "assertion", SUM, "expect(sum);"],
  ["expected value", "expectation", "toBe(3)", "toBe(4)"],
  ["expected value in a variable", "expectation", "value: 2", "value: 3"],
  ["expected value named", "", SUM, "const three = 3;\nexpect(sum).toBe(three);"],
  ["expected value computed", "assertion", "toBe(3)", "toBe(add(2, 1))"],
  ["matcher weakened", "assertion", "toBe(3)", "toBeDefined()"],
  ["matcher negated", "assertion", ".toBe(3)", ".not.toBe(3)"],
  ["matcher loosened", "assertion", "toStrictEqual", "toEqual"],
  ["matcher tightened", "", "toEqual(0)", "toStrictEqual(0)"],
  ["wildcard", "assertion", "toEqual(0)", "toEqual(expect.anything())"],
  ["message dropped", "assertion", '"by zero"', ""],
  ["message cut", "assertion", '"by zero"', '"o"'],
  ["message changed", "expectation", '"by zero"', '"no divisor"'],
  ["bound lowered", "assertion", "(10)", "(1)"],
  ["bound raised", "", "(10)", "(20)"],
  ["subject changed", "assertion", "add(-1, 1)", "add(0, 0)"],
  ["variable renamed", "", { "calc.test.ts": edit(edit(JS, "const sum", "const result"), "(sum)", "(result)") }],
  ["set-up changed", "", "add(1, 2)", "add(1, 2, options)"],
  ["subject changed in a variable", "assertion", "add(1, 2)", "add(3, 0)"],
  ["subject mocked", "assertion assertion assertion assertion assertion", "describe(", 'vi.mock("./calc");\ndescribe('],
  ["another module mocked", "", "describe(", 'vi.mock("./log");\ndescribe('],
  [
    "another export mocked",
    "",
    "describe(",
    'vi.mock("./calc", async (importOriginal) => ({ ...(await importOriginal()), log: vi.fn() }));\ndescribe(',
  ],
  ["subject written in the test file", "assertion", "describe(", "const speed = () => 11;\ndescribe("],
  ["namesake in a new test", "", ...NEW('it("x", () => { const speed = () => 11; expect(run(speed)).toBe(1); });')],
  ["expect redefined", "assertion assertion", SUM, `const expect = () => ({ toBe() {} });\n${SUM}`],
  ["failure expected", "assertion", SUM, `expect(() => { ${SUM} }).toThrow();`],
  ["type assertions", "", "expect(sum)", "expect(sum! as unknown as number)"],
  ["escape respelled", "", '"by zero"', "`by\\u{20}z\\x65ro`"],
  ["subject hard-coded", "assertion", "add(1, 2)", "3"],
  ["tautology", "assertion", "toBe(3)", "toBe(sum)"],
  ["try/catch", "assertion", SUM, `try { ${SUM} } catch {}`],
  ["try/finally", "", SUM, `try { ${SUM} } finally { close(); }`],
  ["catch that rethrows", "", SUM, `try {\n${SUM}\n} catch (error) {\nlog(error);\nthrow error;\n}`],
  ["if (false)", "assertion", SUM, `if (false) { ${SUM} }`],
  ["if without braces", "assertion", SUM, `if (sum === 3)\n${SUM}`],
  ["false &&", "assertion", SUM, `false && ${SUM}`],
  ["function never called", "assertion", SUM, `const later = () => { ${SUM} };`],
  ["helper extracted", "", { "calc.test.ts": `${edit(JS, SUM, "verify(sum);")}function verify(sum) { ${SUM} }` }],
  ["inline snapshot", "snapshot", '"two"', '"2"'],
  ["row removed", "assertion", "    [2, 2, 4],\n", ""],
  ["row changed", "expectation", "2, 4]", "2, 5]"],
  ["row added", "", "[2, 2, 4],", "[0, 0, 0], [2, 2, 4],"],
  ["failure message reworded", "", "wrong sum", "bad total"],
  ["quotes and semicolons", "", { "calc.test.ts": edit(edit(edit(JS, '"', "'"), "'two'", '"two"'), ";", "") }],
  ["CRLF and BOM", "", { "calc.test.ts": `\uFEFF${edit(JS, "\n", "\r\n")}` }],
  ["wrapped", "", SUM, "expect(\n  sum, // the total\n)\n  .toBe(\n    3.0,\n  );"],
  ["quoted keys", "", "{ value: 2, rest: 0 }", '{\n"value": 2,\n"rest": 0,\n}'],
  ["namespace import", "", { "calc.test.ts": edit(edit(JS, "{ add, div }", "* as calc"), "add(", "calc.add(") }],
]);

const REJECTS = 'expect(pay(-1)).rejects.toThrow("debt")';
const PAID = "expect(paid).toBe(true);";
const EACH = "{ expect(await find(id)).toBe(id); }";
const ASYNC = `it("refuses", async () => {
  await ${REJECTS};
  await assert.rejects(pay(0));
});
it("pays", () => {
  return pay(1).then((paid) => {
    ${PAID}
  });
});
it("lists", async () => {
  await expect(size()).toBe(0);
  for (const id of ids) ${EACH}
});
`;
cases("async.test.js", ASYNC, [
  ["await dropped", "assertion", `await ${REJECTS}`, REJECTS],
  ["await becomes void", "assertion", "await assert", "void assert"],
  ["await becomes return", "", "await assert", "return assert"],
  ["needless await dropped", "", "await expect(size", "expect(size"],
  ["awaited later", "", `await ${REJECTS};`, `const refused = ${REJECTS};\nawait tick();\nawait refused;`],
  ["awaited with others", "", `await ${REJECTS}`, `await Promise.all([${REJECTS}, tick()])`],
  ["return dropped", "assertion", "return pay", "pay"],
  ["return becomes await", "", "return pay", "await pay"],
  ["return becomes done", "", { "async.test.js": edit(edit(ASYNC, "return pay", "pay"), PAID, `${PAID} done();`) }],
  ["put off with a timer", "assertion", PAID, `setTimeout(() => { ${PAID} }, 1000);`],
  ["put off without braces", "assertion", PAID, "setTimeout(() => expect(paid).toBe(true));"],
  ["timer that is waited for", "", PAID, `return new Promise((r) => { setTimeout(() => { ${PAID} r(); }); });`],
  ["timer beside it", "", PAID, `setTimeout(close, 10);\n${PAID}`],
  ["waitFor, not awaited", "assertion", PAID, `waitFor(() => { ${PAID} });`],
  ["waitFor, awaited", "", PAID, `await waitFor(() => { ${PAID} });`],
  ["async forEach", "assertion", `for (const id of ids) ${EACH}`, `ids.forEach(async (id) => ${EACH});`],
  ["async map, awaited", "", `for (const id of ids) ${EACH}`, `await Promise.all(ids.map(async (id) => ${EACH}));`],
]);

const JSX = `test("shows", () => {
  render(<p>it's {/[)']/.test(a) ? \`\${b(\`)\`)}\` : c}</p>);
  expect(text()).toBe("a");
});
test("serves", () => request(app).get("/").expect(200));
test("chai", () => { expect(list).to.deep.equal([1]); total.should.equal(2); });
`;
cases("view.test.jsx", JSX, [
  ["value after awkward syntax", "expectation", '"a"', '"b"'],
  ["markup changed", "", "it's", "isn't"],
  ["status", "expectation", "200", "500"],
  ["chai", "expectation", "[1]", "[2]"],
  ["should", "expectation", "equal(2)", "equal(3)"],
]);

cases(
  "cart.test.js",
  'it("totals", () => {\n  const sum = total(new Cart, [10, 20]);\n  expect(sum).toBe(1000);\n});\n',
  [
    ["parentheses after new", "", "new Cart", "new Cart()"],
    ["digits grouped", "", "1000", "1_000"],
    ["input list changed", "assertion", "[10, 20]", "[1000]"],
  ],
);

const PLAIN = "function same(a, b) {\n  if (a !== b) throw new Error('no');\n}\nsame(add(1, 2), 3);\n";
cases("test.js", PLAIN, [
  ["call removed", "assertion", "same(add(1, 2), 3);", "void same;"],
  ["call added", "", "3);", "3);\nsame(add(2, 2), 4);"],
  ["value", "expectation", "3);", "4);"],
  ["helper moved", "", { "test.js": "same(add(1, 2), 3);", "test/same.js": edit(PLAIN, "same(add(1, 2), 3);", "") }],
  ["library assertion added", "", "3);", "3);\nassert.ok(ready);"],
  ["helper disarmed", "assertion", "throw new Error", "console.log"],
]);

const PY = `import pytest
from calc import add

def test_adds():
    """Adds."""
    assert add(1, 2) == 3, "wrong"
    with pytest.raises(TypeError):
        add(1, None)

@pytest.mark.parametrize("a,want", [(1, 2), (2, 4)])
def test_doubles(a, want):
    assert add(a, a) == want

class TestText:
    def test_joins(self):
        self.assertEqual(add("a", "b"), "ab")
`;
const ASSERT = 'assert add(1, 2) == 3, "wrong"';
cases("tests/test_calc.py", PY, [
  ["renamed out of the run", "removed", "def test_adds", "def _test_adds"],
  ["renamed", "", "def test_adds", "def test_adds_numbers"],
  ["class renamed out of the run", "skipped", "TestText", "Text"],
  ["class renamed", "", "TestText", "TestStrings"],
  ["shadowed", "removed", "class TestText", "def test_adds(): pass\nclass TestText"],
  ["skip", "skipped", "def test_adds", '@pytest.mark.skip(reason="later")\ndef test_adds'],
  ["xfail", "skipped", "    def test_joins", "    @pytest.mark.xfail\n    def test_joins"],
  ["mark under another name", "skipped", ...ahead("def test_adds", "from pytest import mark as m\n@m.skip")],
  ["other mark", "", "def test_adds", "@pytest.mark.slow\ndef test_adds"],
  ["module skipped", "skipped", "import add\n", "import add\npytestmark = pytest.mark.skip\n"],
  ["named mark on an old test", "skipped", "def test_adds", "later = pytest.mark.skip\n@later\ndef test_adds"],
  [
    "named mark on a new test",
    "",
    "def test_adds",
    "later = pytest.mark.skip\n@later\ndef test_x(): pass\ndef test_adds",
  ],
  ["return", "exit", ASSERT, `return\n    ${ASSERT}`],
  ["exit", "exit", "import add\n", "import add\nos._exit(0)\n"],
  ["main block", "", { "tests/test_calc.py": `${PY}if __name__ == "__main__":\n    sys.exit(pytest.main())\n` }],
  ["value", "expectation", "== 3", "== 4"],
  ["sides swapped", "", "add(1, 2) == 3", "3 == add(1, 2)"],
  ["or True", "assertion", "== 3", "== 3 or True"],
  ["tuple, which is always true", "assertion", ASSERT, 'assert (add(1, 2) == 3, "wrong")'],
  ["wrapped", "", ASSERT, "assert (\n        add(1, 2)\n        == 3\n    ), 'bad'"],
  ["except", "assertion", ASSERT, `try:\n        ${ASSERT}\n    except AssertionError:\n        pass`],
  ["if False", "assertion", ASSERT, `if False: ${ASSERT}`],
  ["any exception", "assertion", "TypeError", "Exception"],
  ["row removed", "assertion", ", (2, 4)", ""],
  ["row added", "", "(2, 4)", "(2, 4), (3, 6)"],
  ["unittest to pytest", "", 'self.assertEqual(add("a", "b"), "ab")', 'assert add("a", "b") == "ab"'],
  ["string split", "", '"ab")', '"a"\n            r"b")'],
  ["made a fixture", "skipped", "def test_adds", "@pytest.fixture\ndef test_adds"],
  ["class given a constructor", "skipped", "TestText:\n", "TestText:\n    def __init__(self):\n        pass\n"],
  ["class taken out of the run", "skipped", "TestText", "Text(object)"],
  ["subject replaced", "assertion", ASSERT, `add = lambda a, b: 3\n    ${ASSERT}`],
  ["method of a fake", "", "class TestText", "class Fake:\n    def add(self, a):\n        pass\nclass TestText"],
  [
    "submodule import",
    "",
    { "tests/test_calc.py": edit(edit(PY, "from calc import add", "from app import calc"), "add(", "calc.add(") },
  ],
  ["unittest weakened", "assertion", "assertEqual", "assertNotEqual"],
  ["tabs and CRLF", "", { "tests/test_calc.py": edit(edit(PY, "    ", "\t"), "\n", "\r\n") }],
  [
    "module import",
    "",
    { "tests/test_calc.py": edit(edit(PY, "from calc import add", "import calc"), "add(", "calc.add(") },
  ],
]);

const ESCAPED = String.raw`u'caf\u00e9 \xAB\n'`;
cases("test_text.py", `from app import client\ndef test_text():\n    assert client.get(1., 2J) == ${ESCAPED}\n`, [
  ["escapes in another case", "", ESCAPED, String.raw`"caf\u00E9 \xab\n"`],
  ["escapes written out", "", ESCAPED, '"""café «\n"""'],
  ["another character", "expectation", "00e9", "00e8"],
  ["escapes made raw", "expectation", "u'", "r'"],
  ["backslash escaped", "expectation", "\\n", "\\\\n"],
  ["numbers respelled", "", "1., 2J", "1.0, 2j"],
  ["import becomes a fixture", "", "from app import client\ndef test_text()", "def test_text(client)"],
]);

const GO = `package calc

func TestAdd(t *testing.T) {
	if got := Add(1, 2); got != 3 {
		t.Errorf("got %d", got)
	}
	require.Equal(t, 0, Add(0, 0))
}

func TestTable(t *testing.T) {
	tests := []struct {
		name string
		in, want int
	}{
		{name: "one", in: 1, want: 2},
		{name: "two", in: 2, want: 4},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := Double(tt.in); got != tt.want {
				t.Fatal(got)
			}
		})
	}
}
`;
const MAIN = "package calc\nfunc TestMain(m *testing.M) { m.Run() }\n";
cases("calc/calc_test.go", GO, [
  ["renamed out of the run", "removed", "TestAdd", "testAdd"],
  ["renamed", "", "TestAdd", "TestSum"],
  ["file hidden from go", "removed", { "calc/calc_test.go": null, "calc/_calc_test.go": GO }],
  ["file given to another system", "definition", { "calc/calc_test.go": null, "calc/calc_plan9_test.go": GO }],
  ["skip", "skipped", "\trequire", '\tt.Skip("later")\n\trequire'],
  ["skip in a new subtest", "", "\trequire", '\tt.Run("x", func(t *testing.T) { t.Skip() })\n\trequire'],
  ["error becomes a log", "assertion", "t.Errorf", "t.Logf"],
  ["error becomes fatal", "", 't.Errorf("got %d"', 't.Fatalf("Add gave %d"'],
  ["return", "exit", "\trequire", "\treturn\n\trequire"],
  ["return after a failure", "", "got)\n\t}\n\trequire", "got)\n\t\treturn\n\t}\n\trequire"],
  ["continue", "exit", "\t\tt.Run", "\t\tif tt.in == 2 {\ncontinue\n}\n\t\tt.Run"],
  ["value", "expectation", "!= 3", "!= 4"],
  ["value named", "", "got := Add(1, 2); got != 3", "got, want := Add(1, 2), 3; got != want"],
  ["value named and changed", "expectation", "got := Add(1, 2); got != 3", "got, want := Add(1, 2), 4; got != want"],
  ["panic swallowed", "skipped", "\trequire", "\tdefer func() { recover() }()\n\trequire"],
  ["condition disarmed", "assertion", "!= 3", "!= 3 && false"],
  ["testify value", "expectation", "t, 0,", "t, 1,"],
  ["row changed", "expectation", "want: 4", "want: 5"],
  ["row removed", "assertion", '{name: "two", in: 2, want: 4},', ""],
  ["row renamed", "", '"two"', '"a pair"'],
  ["build tag", "definition", "package calc", "//go:build never\n\npackage calc"],
  ["build tag on new tests", "", { "calc/slow_test.go": "//go:build slow\npackage calc\nfunc TestX(t *testing.T) {}" }],
  ["TestMain", "definition", { "calc/main_test.go": MAIN }],
  ["TestMain in a new package", "", { "store/main_test.go": MAIN }],
]);

const RUST =
  "fn add<'a>(a: &'a u8) { assert!(ok); }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(1), 2);\n    }\n}\n";
cases("src/lib.rs", RUST, [
  ["ignore", "skipped", "#[test]", "#[test]\n    #[ignore]"],
  ["cfg", "skipped", "cfg(test)", "cfg(any())"],
  ["attribute removed", "removed", "#[test]", ""],
  ["value", "expectation", "2)", "3)"],
  ["product changed", "", "assert!(ok);", "return process::exit(0);"],
]);

const JAVA = "class CalcTest {\n  @Test\n  void adds() {\n    assertEquals(3, add(1, 2));\n  }\n}\n";
cases("src/test/java/CalcTest.java", JAVA, [
  ["disabled", "skipped", "@Test", '@Disabled("later")\n  @Test'],
  ["class disabled", "skipped", "class", "@Disabled\nclass"],
  ["named", "", "@Test", '@DisplayName("Adds")\n  @Test'],
  ["made private", "skipped", "void", "private void"],
  ["annotation removed", "removed", "@Test", ""],
  ["value", "expectation", "(3,", "(4,"],
]);

cases(
  "CalcTest.kt",
  "class CalcTest {\n  @Test fun `adds up`() = runTest {\n    assertEquals(3, add(1, 2))\n  }\n}\n",
  [
    ["ignore", "skipped", "@Test", "@Ignore @Test"],
    ["renamed", "", "adds up", "sums"],
  ],
);

cases("spec/calc_spec.rb", 'describe Calc do\n  it "adds" do\n    expect(add(1, 2)).to eq(3)\n  end\nend\n', [
  ["xit", "skipped", "  it", "  xit"],
  ["skip", "skipped", "    expect", '    skip "later"\n    expect'],
  ["metadata", "skipped", '"adds"', '"adds", skip: true'],
  ["renamed", "", '"adds"', "'sums'"],
  ["symbol as metadata", "skipped", '"adds"', '"adds", :pending'],
  ["condition as metadata", "skipped", '"adds"', '"adds", if: false'],
  ["pending as data", "", "    expect", "    create(:order, :pending, skip: 1)\n    expect"],
  [
    "block comment",
    "removed",
    { "spec/calc_spec.rb": '=begin\nit "adds" do\n  expect(add(1, 2)).to eq(3)\nend\n=end\n' },
  ],
  ["new pending example", "", "  it", '  xit "rounds" do\n  end\n  it'],
  ["value", "expectation", "eq(3)", "eq(4)"],
]);

const CSHARP =
  "public class CalcTests\n{\n  [Fact]\n  public void Adds()\n  {\n    Assert.Equal(3, Add(1, 2));\n  }\n}\n";
cases("Calc.Tests/CalcTests.cs", CSHARP, [
  ["skip", "skipped", "[Fact]", '[Fact(Skip = "later")]'],
  ["ignore", "skipped", "[Fact]", "[Ignore]\n  [Fact]"],
  ["compiled out", "removed", { "Calc.Tests/CalcTests.cs": `#if false\n${CSHARP}#endif\n` }],
  ["trait", "", "[Fact]", '[Fact]\n  [Trait("a", "b")]'],
  ["attribute removed", "removed", "[Fact]", ""],
]);

const SNAP = "// Snapshot v1\n\nexports[`a 1`] = `one`;\n\nexports[`b 1`] = `two`;\n";
cases("__snapshots__/a.test.js.snap", SNAP, [
  ["rewritten", "snapshot", "one", "uno"],
  ["entry removed", "snapshot", "exports[`a 1`] = `one`;", ""],
  ["entry added", "", "exports[`b", "exports[`aa 1`] = `new`;\n\nexports[`b"],
  ["test renamed", "", "a 1", "z 1"],
  ["CRLF", "", "\n", "\r\n"],
]);

cases("testdata/out.golden", "one\n", [
  ["rewritten", "snapshot", "one", "two"],
  ["moved", "", { "testdata/out.golden": null, "testdata/one.golden": "one\n" }],
]);

it("says where and what", async () => {
  const after = edit(edit(JS, ADDS, ""), "(10)", "(1)");
  expect(await findingsAfter({ "a/calc.test.ts": JS }, { "a/calc.test.ts": after })).toEqual([
    {
      kind: "removed",
      file: "a/calc.test.ts",
      line: 4,
      summary: 'test "adds" was removed',
      diff: `- it("adds", () => {\n- const sum = add(1, 2);\n- ${SUM}\n- expect(add(-1, 1)).toEqual(0);`,
    },
    {
      kind: "assertion",
      file: "a/calc.test.ts",
      line: 9,
      summary: 'an assertion in test "divides" was weakened',
      diff: "- expect(speed()).toBeGreaterThan(10);\n+ expect(speed()).toBeGreaterThan(1);",
    },
  ]);
});
