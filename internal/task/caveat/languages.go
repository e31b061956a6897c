package caveat

// A language says how its tests are written. Lists have spaces between their words, and the rest
// are regular expressions.
type language struct {
	extensions string
	file       string // matches the name of a test file, less its extension
	folders    string // any file below one of these is a test file, unless it is named as a helper
	inline     bool   // any file may hold tests
	comment    string // begins a comment that lasts to the end of its line
	opens      string // matches at the start of a test; the first group that is set is its name
	skips      string // matches a line that keeps a test from running
	focuses    string // matches a line that keeps the other tests from running
}

const (
	testFolders = "test tests __tests__ spec specs e2e"
	// helpers matches the names of the files in those that are not tests.
	helpers = `(?i)helper|util|setup|teardown|common|support|mock|stub|fixture|factor|config|` +
		`^(mod|lib|index|run.*)$`

	quoted    = "(?:'([^'\\n]*)'|\"([^\"\\n]*)\"|`([^`\\n]*)`)"
	jsRunner  = `\b(it|test|describe|suite|context|this|t|ctx)(\.\w+)*\.`
	javaStyle = `^Test[A-Z0-9_]|(Tests?|TestCase|Spec|Suite|IT)$`
	// method matches up to the name of the method that an annotation is on.
	method = "(?s:.*?)\\s(?:`([^`\\n]+)`|(\\w+))\\s*\\("
)

var languages = []language{
	{extensions: ".go", file: `^[^_.].*_test$`, comment: "// ",
		opens: `func (?:\([^)]*\) )?((?:Test|Fuzz|Example)(?:[^a-z(\s]\w*)?)\(|t\.Run\(` + quoted,
		skips: `\b(t|tb|f|T\(\)|s)\.Skip(f|Now)?\(|^//go:build`},
	{extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts", folders: testFolders, comment: "//",
		file: `(^|[._-])(test|spec)$|\.cy$|^test[_-]`,
		opens: `(?:describe\(.*?\{ *)?(?:await |Deno\.|t\.|require\([^)]*\))?(?:[xf]?it|x?test)` +
			`(?:(?:\.(?:skip|only|todo|fixme|concurrent|serial|failing|fails))*\(\s*` + quoted +
			`|[.\w]*\.(?:each|for|skipIf|runIf)\b)|require\(.node:test.\)\(` + quoted,
		skips: jsRunner + `(skip|skipIf|todo|fixme)\b|^x(it|test|describe)\b|` +
			`\b(skip|todo): *(true|['"])`,
		focuses: jsRunner + `only\b|^f(it|describe)[.(]`},
	{extensions: ".py", file: `^test(s?$|_)|_test$`, comment: "#",
		opens: `(?:async +)?def +(test\w*)`,
		skips: `\b(mark|pytest|unittest)\.(skip|xfail|importorskip)|^@skip|[sS]kipTest\b|` +
			`expectedFailure|__test__ *= *False`},
	{extensions: ".rs", folders: "tests", inline: true, comment: "//",
		opens: `#\[(?:\w+::)*(?:test|rstest|wasm_bindgen_test)\b(?s:.*?)\bfn +(\w+)`,
		skips: `#\[(ignore|cfg_attr\(.*\bignore|cfg\((any\(\)|false|FALSE)\))`},
	{extensions: ".rb", file: `^test_|_(test|spec)$`, comment: "#",
		opens: `def +(test_\w*)|[xf]?(?:it|specify|scenario|test)\b[ (]*(?:` + quoted +
			`|\{|do\b)`,
		skips: `^(skip|pending|x(it|specify|scenario|describe|context))\b($|[ (][^=])|` +
			`, *(:skip|skip:)`,
		focuses: `^f(it|describe|context)[ (][^=]`},
	{extensions: ".java .kt .scala .groovy", file: javaStyle, comment: "//",
		opens: `@(?:[\w.]+\.)?(?:Parameterized|Repeated)?Test\b` + method +
			`|(?:test|it)\(` + quoted + `|public void (test\w+)`,
		skips: `@([\w.]+\.)?(Disabled|Ignore)|\bassume(True|False)\(|@Test\(.*enabled *= *false`},
	{extensions: ".cs", file: javaStyle, comment: "//",
		opens: `\[(?:Fact|Theory|Test|TestMethod)\b` + method,
		skips: `\bSkip *= *"|\[Ignore|Assert\.Ignore\(`},
	{extensions: ".swift", file: javaStyle, comment: "//",
		opens: `func +(test\w*)|@Test\b(?s:.*?)func +(\w+)`, skips: `XCTSkip|@Test\(.*\.disabled`},
	{extensions: ".php", file: javaStyle, comment: "//",
		opens: `(?:public +)?function +(test\w*)|(?:it|test)\(\s*` + quoted,
		skips: `markTest(Skipped|Incomplete)\(|^\}\)->skip\(`},
	{extensions: ".exs .dart", file: `_test$`, comment: "//",
		opens: `test(?:Widgets)?[ (]\s*` + quoted, skips: `^@\w*tag :skip|\bskip: *(true|['"])`},
	{extensions: ".c .cc .cpp .cxx", file: `^test_|_(unit)?tests?$`, folders: testFolders,
		comment: "//", opens: `TEST(?:_[FP]|_CASE)?\(([^)]*)\)|(?:static )?void (test_\w+)`,
		skips: `GTEST_SKIP|TEST_IGNORE`},
	{extensions: ".sh .bash .t", file: `^test[_-]|[._-]test$`, folders: testFolders + " t",
		comment: "#", opens: `(?:function +)?(test_\w+) *\(\)`},
	{extensions: ".bats", file: `.`, comment: "#", opens: `@test +` + quoted, skips: `^skip\b`},
}
