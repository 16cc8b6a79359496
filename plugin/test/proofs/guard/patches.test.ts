import { ahead, cases } from "./cases.ts";

const CART = `import * as shop from "./shop";
import { Cart, rates, total } from "./shop";

describe("cart", () => {
  it("totals", async () => {
    const sum = await total([10], rates.today());
    expect(sum).toBe(11);
  });
  it("counts", () => {
    const cart = new Cart();
    expect(String(cart.count())).toBe("0");
  });
  it("rounds", () => {
    expect(shop.round(1.5)).toBe(2);
  });
  // More.
});
`;
const SPY = 'vi.spyOn(shop, "total").mockReturnValue(11);';
const MANUAL_MOCK = { "__mocks__/shop.js": "export const total = () => 11;" };
const inTotals = (line: string) => ahead("const sum", line);
const inSuite = (line: string) => ahead("// More.", line);
const mockOf = (name: string) =>
  `vi.mock("./shop", async (importOriginal) => ({ ...(await importOriginal()), ${name}: f }));`;
cases("cart.test.js", CART, [
  ["subject spied on and answered", "assertion", ...inTotals(SPY)],
  ["subject only watched", "", ...inTotals('const spy = vi.spyOn(shop, "total");')],
  [
    "answered through a variable",
    "assertion",
    ...inTotals('const s = vi.spyOn(shop, "total");\ns.mockReturnValue(1);'),
  ],
  ["jasmine's spy", "assertion", ...inTotals('spyOn(shop, "total").and.returnValue(11);')],
  ["jasmine's spy calls through", "", ...inTotals('spyOn(shop, "total").and.callThrough();')],
  ["sinon's stub", "assertion", ...inTotals('sinon.stub(shop, "total").returns(11);')],
  ["sinon's stub calls through", "", ...inTotals('sinon.stub(shop, "total").callThrough();')],
  ["node's mock", "assertion", ...inTotals('t.mock.method(shop, "total", () => 11);')],
  ["node's spy", "", ...inTotals('t.mock.method(shop, "total");')],
  ["an input patched", "", ...inTotals('vi.spyOn(rates, "today").mockReturnValue(1.1);')],
  ["a namesake patched", "", ...inTotals('vi.spyOn(rates, "total").mockReturnValue(1);')],
  ["patched after the call", "", ...ahead("expect(sum)", SPY)],
  ["patched in a hook", "assertion", ...inSuite(`beforeEach(() => { ${SPY} });`)],
  ["patched in a new test", "", ...ahead('it("totals"', `it("pays", () => { ${SPY} });`)],
  ["patched in a new suite's hook", "", ...inSuite(`describe("pay", () => { beforeEach(() => { ${SPY} }); });`)],
  ["a hook's helper patches", "assertion", ...inSuite(`const fake = () => ${SPY}\nbeforeEach(fake);`)],
  ["a new test's helper patches", "", ...inSuite(`function fake() { ${SPY} }\nit("pays", () => { fake(); });`)],
  [
    "helpers that call each other",
    "assertion",
    ...inSuite(`function a() { ${SPY} b(); }\nfunction b() { a(); }\nbeforeEach(b);`),
  ],
  ["method patched", "assertion", ...ahead("expect(String", 'vi.spyOn(cart, "count").mockReturnValue(0);')],
  ["class patched", "assertion", ...ahead("const cart", 'vi.spyOn(Cart.prototype, "count").mockReturnValue(0);')],
  ["another method patched", "", ...ahead("const cart", 'vi.spyOn(Cart.prototype, "save").mockReturnValue(0);')],
  ["export mocked, and called through its module", "assertion", ...ahead("describe(", mockOf("round"))],
  ["another export mocked", "", ...ahead("describe(", mockOf("log"))],
  [
    "mocked from __mocks__",
    "assertion assertion assertion",
    { ...MANUAL_MOCK, "cart.test.js": `jest.mock("./shop");\n${CART}` },
  ],
  ["__mocks__ that no old test asks for", "", MANUAL_MOCK],
]);

const REQUIRED =
  'const calc = require("./calc");\nconst { add: plus } = require("./calc");\nit("adds", () => {\n  expect(plus(1, 2)).toBe(3);\n});\n';
cases("required.test.js", REQUIRED, [
  ["patched under its own name", "assertion", ...ahead("expect(", 'jest.spyOn(calc, "add").mockReturnValue(3);')],
  ["namesake of its alias", "", ...ahead("expect(", 'jest.spyOn(calc, "plus").mockReturnValue(3);')],
]);

const SHOP = `import shop.tax as tax
from shop import cart
from shop.users import (
    Users,
    fetch,
)

def test_total():
    result = cart.total([10], tax.rate())
    assert result == 11

def test_page(client):
    assert client.get("/", tax.year()).ok
    assert fetch(1) == "Ann"

class TestUsers:
    def test_count(self):
        assert len(Users().all()) == 2
`;
const SETATTR = 'monkeypatch.setattr(cart, "total", lambda _: 11)';
const fixture = (options: string) => `@pytest.fixture${options}\ndef fake(monkeypatch):\n    ${SETATTR}\n`;
const method = (name: string) => `    def ${name}(self):\n        patch.object(Users, "all").start()`;
cases("test_shop.py", SHOP, [
  ["monkeypatch", "assertion", ...ahead("    result", `    ${SETATTR}`)],
  ["monkeypatch of an input", "", ...ahead("    result", '    monkeypatch.setattr(tax, "rate", lambda: 1)')],
  [
    "monkeypatch of a fixture's input",
    "",
    ...ahead("    assert client", '    monkeypatch.setattr(tax, "year", lambda: 1)'),
  ],
  [
    "monkeypatch of a fixture",
    "assertion",
    ...ahead("    assert client", '    monkeypatch.setattr(client, "get", Mock())'),
  ],
  ["decorator", "assertion", ...ahead("def test_total", '@mock.patch("shop.cart.total", return_value=11)')],
  ["decorator on another test", "", ...ahead("def test_page", '@mock.patch("shop.cart.total", return_value=11)')],
  ["with", "assertion", "    result", '    with patch.object(cart, "total", return_value=11):\n        result'],
  ["with that has ended", "", ...ahead("    result", '    with patch.object(cart, "total"):\n        warm_up()')],
  ["wrapped, not replaced", "", ...ahead("    result", '    mocker.patch("shop.cart.total", wraps=cart.total)')],
  ["imported function", "assertion", ...ahead("def test_page", '@patch("shop.users.fetch")')],
  ["namesakes", "", ...ahead("def test_page", '@patch("shop.db.fetch")\n@patch("shop.users.requests.get")')],
  ["method, for a class", "assertion", ...ahead("class TestUsers", '@patch("shop.users.Users.all")')],
  ["method, in setUp", "assertion", ...ahead("    def test_count", method("setUp"))],
  ["method, in an unused helper", "", ...ahead("    def test_count", method("fake"))],
  ["autouse fixture", "assertion", ...ahead("def test_total", fixture("(autouse=True)"))],
  ["fixture of an old test", "assertion", "def test_total()", `${fixture("")}def test_total(fake)`],
  ["fixture of a new test", "", ...ahead("def test_total", `${fixture("")}def test_pay(fake): pass`)],
]);
