//! Converts a recording from Playwright's codegen, in JavaScript, TypeScript or Python, into the steps of a relation.

use url::Position;

use super::yaml::as_json;
use crate::http::parse_url;

/// These calls need no step of their own.
const IGNORED: &[&str] = &["close", "once", "pause", "waitforloadstate", "waitfortimeout", "waitforurl"];

/// A method with its arguments. Names are in lower case and without underscores, so both languages read alike.
#[derive(Default)]
struct Call {
    name: String,
    first: Option<String>,
    options: Vec<(String, String)>,
}

/// Returns each step as a line of YAML, and warnings that start with a line number.
pub fn steps(code: &str) -> (Vec<String>, Vec<String>) {
    let (mut steps, mut warnings, mut host) = (Vec::new(), Vec::new(), None);
    for (number, line) in (1..).zip(code.lines()) {
        let line = line.trim_start_matches(['\u{feff}', ' ', '\t']).trim_start_matches("await ");
        let chain = line.trim_start_matches("expect(").strip_prefix("page");
        let Some(chain) = chain else { continue };
        // Codegen names further pages `page1`, `page2` and so on.
        let Some(call) = chain.trim_start_matches(char::is_numeric).strip_prefix('.') else { continue };
        if IGNORED.contains(&normalised(word(call).0).as_str()) {
            continue;
        }
        match calls(chain).and_then(|calls| step(&calls, &mut host)) {
            Some(step) => {
                if step.ends_with(", env: PASSWORD }") {
                    warnings.push(format!(
                        "{number}: the password is not copied; put it in the variable PASSWORD"
                    ));
                } else if step.starts_with("fill:") {
                    warnings.push(format!(
                        "{number}: this text is copied; if it is a secret, use `env` in place of `value`"
                    ));
                }
                steps.push(step);
            }
            None if line.starts_with("expect(") => {}
            None => warnings
                .push(format!("{number}: this line has no like among Falsum's steps, and is left out")),
        }
    }
    (steps, warnings)
}

fn step(calls: &[Call], host: &mut Option<String>) -> Option<String> {
    let (action, path) = calls.split_last()?;
    let given = || action.first.as_deref().map(scalar);
    let target = || locator(path).filter(|_| action.options.is_empty());
    Some(match action.name.as_str() {
        "goto" => {
            let url = action.first.as_deref()?;
            // The first host in a recording is taken to be the app's.
            let own = parse_url(url)
                .filter(|url| host.get_or_insert(url.authority().to_owned()) == url.authority());
            format!("goto: {}", scalar(own.as_ref().map_or(url, |own| &own[Position::BeforePath..])))
        }
        "reload" => "reload".to_owned(),
        "goback" => "back".to_owned(),
        "click" | "check" | "uncheck" | "hover" => format!("{}: {{ {} }}", action.name, target()?),
        "dblclick" => format!("doubleClick: {{ {} }}", target()?),
        "tobevisible" => format!("waitFor: {{ {} }}", target()?),
        "fill" if target()?.to_lowercase().contains("passw") => {
            format!("fill: {{ {}, env: PASSWORD }}", target()?)
        }
        "fill" => format!("fill: {{ {}, value: {} }}", target()?, given()?),
        "selectoption" => format!("select: {{ {}, value: {} }}", target()?, given()?),
        "press" => format!("press: {{ {}, key: {} }}", target()?, given()?),
        _ => return None,
    })
}

/// The keys of a locator, without braces.
fn locator(path: &[Call]) -> Option<String> {
    let (mut keys, mut outer): (Vec<String>, Option<String>) = Default::default();
    let joined = |keys: &[String], outer: &Option<String>| {
        keys.iter()
            .cloned()
            .chain(outer.iter().map(|outer| format!("within: {{ {outer} }}")))
            .collect::<Vec<_>>()
            .join(", ")
    };
    for call in path {
        let strategy = match call.name.strip_prefix("getby").unwrap_or(&call.name) {
            "locator" => "css",
            "testid" => "testId",
            "alttext" => "alt",
            strategy @ ("role" | "label" | "text" | "placeholder" | "title") => strategy,
            "filter" | "first" | "last" | "nth" => "",
            _ => return None,
        };
        if !strategy.is_empty() {
            outer = (!keys.is_empty()).then(|| joined(&keys, &outer));
            keys = vec![format!("{strategy}: {}", scalar(call.first.as_deref()?))];
        }
        match call.name.as_str() {
            "first" => keys.push("nth: 0".to_owned()),
            "last" => keys.push("nth: -1".to_owned()),
            "nth" => keys.push(format!("nth: {}", call.first.as_ref()?.parse::<i32>().ok()?)),
            _ => {}
        }
        for (name, value) in &call.options {
            keys.push(match name.as_str() {
                "name" => format!("name: {}", scalar(value)),
                "hastext" => format!("hasText: {}", scalar(value)),
                "exact" => format!("exact: {}", value.to_lowercase().parse::<bool>().ok()?),
                _ => return None,
            });
        }
    }
    (!keys.is_empty()).then(|| joined(&keys, &outer))
}

/// Parses a chain of `.name(arguments)`. Returns `None` for a regular expression, a nested call or another page.
fn calls(mut rest: &str) -> Option<Vec<Call>> {
    let mut calls = Vec::new();
    while let Some(after) = rest.trim_start_matches(')').strip_prefix('.') {
        let (name, after) = word(after);
        let mut call = Call { name: normalised(name), ..Call::default() };
        rest = after;
        if let Some(mut inside) = rest.strip_prefix('(') {
            loop {
                inside = inside.trim_start_matches([' ', ',', '{', '}']);
                if let Some(after) = inside.strip_prefix(')') {
                    rest = after;
                    break;
                }
                let (first, after) = value(inside)?;
                inside = match after.strip_prefix([':', '=']) {
                    Some(after) => {
                        let (second, after) = value(after.trim_start())?;
                        call.options.push((normalised(&first), second));
                        after
                    }
                    None => call.first.replace(first).is_none().then_some(after)?,
                };
            }
        }
        calls.push(call);
    }
    Some(calls)
}

/// A quoted text or a bare word, and what follows it.
fn value(code: &str) -> Option<(String, &str)> {
    let Some(quote) = code.chars().next().filter(|c| "'\"`".contains(*c)) else {
        let (bare, rest) = word(code);
        return (!bare.is_empty()).then(|| (bare.to_owned(), rest));
    };
    let (mut text, mut chars) = (String::new(), code[1..].chars());
    loop {
        text.push(match chars.next()? {
            '\\' => match chars.next()? {
                'n' => '\n',
                't' => '\t',
                'u' => char::from_u32(
                    u32::from_str_radix(&chars.by_ref().take(4).collect::<String>(), 16).ok()?,
                )?,
                other => other,
            },
            end if end == quote => return Some((text, chars.as_str())),
            other => other,
        });
    }
}

fn word(code: &str) -> (&str, &str) {
    code.split_at(code.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).unwrap_or(code.len()))
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

/// Writes a text as a YAML scalar, in quotes unless it is plainly words or a path.
pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || c == '/')
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || " /._-@".contains(c))
        && !["null", "true", "false"].contains(&text.to_lowercase().as_str());
    if is_plain { text.to_owned() } else { as_json(&text) }
}

#[cfg(test)]
mod tests {
    use super::scalar;
    use super::steps;
    use crate::files::step::Step;
    use crate::files::yaml::parse;
    use crate::fuzz::fuzz;

    #[test]
    fn what_yaml_could_not_read_is_escaped_or_left_out() {
        assert_eq!(scalar("é\u{7f}\u{fffe}"), r#""é\u007f\ufffe""#);
        assert!(steps("page.getByText('a', { exact: strict }).click()").0.is_empty());
    }

    #[test]
    fn another_page_is_no_step_and_closing_it_is_no_loss() {
        let (found, warnings) =
            steps("page².click()\npage1.close()\npage12.wait_for_url('/')\npage.goto('http://t/a')");
        assert_eq!(found, ["goto: /a"]);
        assert_eq!(warnings, ["1: this line has no like among Falsum's steps, and is left out"]);
    }

    #[test]
    fn both_languages_give_the_same_steps() {
        let script = r#"test('test', async ({ page }) => {
          await page.goto('http://localhost:8000/search?q=a');
          await page.getByRole('row', { name: 'It\'s #1', exact: true }).getByLabel('Qty').first().fill('007');
          await page.locator('#pw').getByPlaceholder('Password').fill('hunter2');
          await page.getByTestId('card').filter({ hasText: 'Red' }).nth(2).click();
          await expect(page.getByText('Saved')).toBeVisible();
          await page.getByText(/odd/).click();
          await page.close();"#;
        let python = r##"def run(playwright):
            page.goto("http://localhost:8000/search?q=a")
            page.get_by_role("row", name="It's #1", exact=True).get_by_label("Qty").first.fill("007")
            page.locator("#pw").get_by_placeholder("Password").fill("hunter2")
            page.get_by_test_id("card").filter(has_text="Red").nth(2).click()
            expect(page.get_by_text("Saved")).to_be_visible()
            page1.get_by_text("Popup").click()
            page.close()"##;
        for (found, warnings) in [steps(script), steps(python)] {
            let expected = [
                r#"goto: "/search?q=a""#,
                r#"fill: { label: Qty, nth: 0, within: { role: row, name: "It's #1", exact: true }, value: "007" }"#,
                r##"fill: { placeholder: Password, within: { css: "#pw" }, env: PASSWORD }"##,
                "click: { testId: card, hasText: Red, nth: 2 }",
                "waitFor: { text: Saved }",
            ];
            assert_eq!(found, expected);
            assert_eq!(warnings.iter().map(|warning| &warning[..2]).collect::<Vec<_>>(), ["3:", "4:", "7:"]);
        }
    }

    #[test]
    fn whatever_is_imported_can_be_read() {
        let lines = [
            "await page.goto('http://localhost:8000/search?q=a');\npage1.close()",
            r#"await page.getByRole('row', { name: 'It\'s \u00e9', exact: true }).getByLabel('Qty').first().fill('7');"#,
            r#"expect(page.get_by_test_id("card").filter(has_text="Red").nth(2)).to_be_visible()"#,
        ];
        fuzz(&lines, 2000, |code| {
            for step in steps(code).0 {
                parse::<Step>("", &step).unwrap();
            }
        });
    }

    #[test]
    fn any_text_is_read_back_as_it_was() {
        fuzz(&["Sign in", "/a/b", "Null", "no", "inf"], 2000, |text| {
            assert_eq!(parse::<[String; 1]>("", &format!("[{}]", scalar(text))).unwrap(), [text]);
        });
    }
}
