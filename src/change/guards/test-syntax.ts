// How tests look in the common languages. The patterns read code whose strings are all "".

function either(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "g");
}

const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|groovy|swift|mm?|cs|fs|php|exs?|dart|c|cc|cpp|sh|bats|feature)$/;
const TEST_NAME =
  /[._-](test|spec|cy)s?\.\w+$|(^|\/)(test[_-][^/]*|tests?\.\w+)$|[a-z\d](Tests?|Spec|IT)\.\w+$|\.(bats|feature)$/;
const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e|\w+Tests?|[\w.]+\.Tests?)\//;
const SUPPORT_FOLDER = /(^|\/)(fixtures?|__fixtures__|__mocks__|testdata)\//;

/** 2 for a file that is named as a test, 1 for other code in a folder of tests, and otherwise 0. */
export function testRank(path: string): number {
  if (!SOURCE.test(path) || SUPPORT_FOLDER.test(path)) return 0;
  if (TEST_NAME.test(path)) return 2;
  return TEST_FOLDER.test(path) && !path.endsWith(".go") ? 1 : 0;
}

export const CASE: RegExp = either(
  /(?<![\w.$])(?:Deno\.|t\.)?[xf]?(?:it|test|specify|scenario|testWidgets)(?:\.(?:only|skip|todo|concurrent|serial|failing|fails|fixme))*(?:\s*\(\s*(?:""|`|$)|\.(?:each|for|skipIf|runIf|if)\b| ""| do\b| \{)/,
  /\bdef test\w*|\bfunc (?:Test|Fuzz|Example|test)\w*\(|\bt\.Run\(|\bfunction test\w+\(|^\s*Scenario(?: Outline)?:/,
  /#\[(?:\w+::)?(?:test|rstest|test_case)\b|@(?:Test|ParameterizedTest|RepeatedTest|test)\b/,
  /\[(?:Fact|Theory|Test|TestCase|TestMethod)\b|\bTEST(?:_F|_P|_CASE)?\(/,
);

/** The line that opens a test's body, where an attribute on the line above marks it as one. */
export const FUNCTION = /\b(?:fn|void|fun|func|function|Task) [\w"]+ ?\(/;

export const SKIP: RegExp = either(
  /\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.\w+)*\.(?:skip|only|todo|fixme|failing|fails|skipIf|todoIf|runIf|if)\b/,
  /(?<![\w.$])(?:x(?:it|test|describe|context|specify|scenario)|f(?:it|describe|context))[ (]+""|\bx(?:it|test|describe)\./,
  /[{,]\s*(?:skip|only|todo|pending|focus): (?:true|"")|^\s*(?:skip|only|todo): true|, :(?:skip|pending|focus)\b/,
  /\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|@(?:unittest\.)?(?:skip\w*|expectedFailure)\b/,
  /\b[sS]kipTest\b|\b__test__ = False|^\s*(?:skip|pending)(?:$| ""| (?:if|unless) |\((?:""|\)))/,
  /\b[tb]\.Skip(?:f|Now)?\(|\bT\(\)\.Skip|^\/\/go:build .*\bignore\b|#\[(?:ignore|should_panic)\b|#\[cfg_attr\(.*\bignore\b|#\[cfg\((?:any\(\)|false)\)/,
  /@(?:[\w.]+\.)?(?:Disabled\w*|Ignore)\b|\bassume(?:True|False)\(|@Test\(.*(?:enabled ?= ?false|\.disabled)/,
  /\bXCTSkip\w*|\bXCTExpectFailure|\[Ignore\b|\(Skip ?=|\bmarkTest(?:Skipped|Incomplete)|\bGTEST_SKIP|\bDISABLED_|@(?:module)?tag :skip/,
);

export const ASSERTION: RegExp = either(
  /(?<!\.)\bexpect(?:\.(?:soft|poll))?(?:\(| \{)|\bis_expected\b|\.should\b|\bshould[A-Z]\w+|\.must_\w+/,
  /\b(?:debug_)?(?:assert|refute)\w*(?:[.(!]| (?!from\b|=)\S)|\bAssert\.|\brequire\.[A-Z]|\bpytest\.(?:raises|warns)\(/,
  /\bt\.(?:Error|Fatal|Fail)\w*\(|\bt\.(?:is|true|false|deepEqual|equal|ok|throws\w*)\(/,
  /\bXCT(?:Assert\w*|Fail|Unwrap)\(|#require\(|\b(?:EXPECT|ASSERT)_[A-Z]+\(|\b(?:REQUIRE|CHECK|Expect|verify)\(/,
);

/** An assertion that cannot fail. Unlike the other patterns, it reads code with its strings. */
export const TRIVIAL: RegExp = either(
  /\bexpect\((?:true|false|null|\d+)\)\.(?:to|not)|\bexpect\((?<actual>[^()]+)\)\.(?:to(?:Be|Equal|StrictEqual)|to eq|to\.equal)\(\k<actual>\)/,
  /(?:[aA]ssert(?:True|\.ok|\.True|\.IsTrue|!)?|#expect|_TRUE)[( ](?:t, )?(?:[tT]rue|1)\s*(?:[),;]|$)/,
  /[aA]ssert[\w.]*(?:[eE]quals?|_eq!)[( ](?:t, )?(?<first>[^(),]+), ?\k<first>\s*(?:[),]|$)|\bassert (?<left>[\w.]+) == \k<left>$/,
  /\b(?:assert|expect)\b.*(?: or True\b|\|\| true\b)|^\s*if \(?(?:false|False|0)\b/,
);

export const RETURN =
  /^\s*(?:if\b.*[):{] *)?(?:return|next)(?: (?:None|nil|true|undefined|Ok\(\(\)\)|Promise\.resolve\(\)))?(?: (?:if|unless) .*)?;?(?: ?\})?$/;

export function occurrences(pattern: RegExp, line: string): number {
  return line.match(pattern)?.length ?? 0;
}
