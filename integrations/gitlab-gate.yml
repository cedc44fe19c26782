# Gates each merge request. Include it in .gitlab-ci.yml.
# Set the variables FALSUM_REPOSITORY and FALSUM_REVISION to Falsum's git address and the commit to use.
falsum:
  image: rust:latest # It needs the project's own toolchain too.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # The gate needs the merge base.
  cache:
    key: falsum-$FALSUM_REVISION-$CI_COMMIT_REF_SLUG
    when: always
    paths: [.falsum]
  before_script:
    - apt-get update -q && apt-get install -qy jq
    - test -x .falsum/bin/falsum || cargo install --locked --root .falsum --git "$FALSUM_REPOSITORY" --rev "$FALSUM_REVISION" falsum
  script:
    - .falsum/bin/falsum gate --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format json --output falsum.json
  after_script:
    # Each merge repeats the gate's exit code.
    - .falsum/bin/falsum merge falsum.json --format junit --output falsum.xml || true
    - .falsum/bin/falsum merge falsum.json --format html --output falsum.html || true
    # GitLab annotates a diff from a code quality report.
    - >-
      jq '[.files | to_entries[] | .key as $path | .value.mutants[]
      | select(.verdict == "survived" or .verdict == "uncovered")
      | {check_name: .mutatorName, fingerprint: .id, severity: (if .severity == "low" then "minor" else "major" end),
      description: "No test detects this \(.mutatorName) mutant: \(.replacement)",
      location: {path: $path, lines: {begin: .location.start.line}}}]' falsum.json > falsum-quality.json
  artifacts:
    when: always
    paths: [falsum.html]
    reports:
      junit: falsum.xml
      codequality: falsum-quality.json
