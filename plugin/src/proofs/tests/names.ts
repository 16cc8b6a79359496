// Tells test files by name. It errs towards "test": a wrong match costs only a run, and a miss costs the proof.

const FOLDER =
  /(^|\/)(__)?(tests?|specs?|e2e|cypress|test[_-]?(data|utils?|helpers?|support|lib|kit)|fixtures?|mocks|snapshots|golden|expected|[^/]*[._-](tests?|snapshots))(__)?\//i;
const FILE =
  /(^|[/._-])(tests?|test(util|helper)s?|specs?|cy|fixtures?|golden|expected|approved|verified)([._-][^/]*)?$/i;
const BY_CONVENTION = /\.(t|bats|feature|snap|snapshot|ambr)$|([a-z\d](Tests?|Spec|IT)|(^|\/)Test[A-Z]\w*)\.\w+$/;
/** Written about the work, as a specification or a plan is. */
const PROSE = /(^|[/._-])specs?[/._-].*\b(md|rst|adoc)$|^docs?\/.*\.(md|rst|adoc)$/i;

/** Files that a test runner reads, and nothing else does. */
const RUNNER_SETTINGS =
  /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|\.coveragerc|noxfile\.py|(jest|vitest|ava|playwright|cypress|karma)\.(conf|setup|workspace|projects)[^/]*|setupTests\.\w+|\.(mocha|c8|nyc)rc[^/]*|mocha\.opts|\.rspec|phpunit\.xml(\.dist)?|[^/]*\.runsettings)$|^((site|user)customize|pytest|unittest)\.py$/;

export function holdsTests(path: string): boolean {
  return (FOLDER.test(path) || FILE.test(path) || BY_CONVENTION.test(path)) && !PROSE.test(path);
}

export function configuresTests(path: string): boolean {
  return RUNNER_SETTINGS.test(path);
}
