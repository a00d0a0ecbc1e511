//! Matching a pattern with wildcards, in time at worst the product of the two lengths.

pub(super) const WILDCARDS: [char; 2] = ['*', '?'];

pub(super) fn is_literal(pattern: &str) -> bool {
    !pattern.bytes().any(|byte| byte == b'*' || byte == b'?')
}

/// Whether `pattern` matches all of `text`.
pub(super) fn matches(pattern: &str, text: &str) -> bool {
    if pattern == "**" {
        return true;
    }
    let (Some(first), Some(last)) = (pattern.find(WILDCARDS), pattern.rfind(WILDCARDS)) else {
        return pattern == text;
    };
    let middle = text
        .strip_prefix(&pattern[..first])
        .and_then(|text| text.strip_suffix(&pattern[last + 1..]));
    middle.is_some_and(|text| {
        &pattern[first..=last] == "**" || matches_stepwise(&pattern[first..=last], text)
    })
}

fn matches_stepwise(mut pattern: &str, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    let within_name = |c: char| c != '/' && c != ';';
    // Whether the pattern so far can match exactly the first `i` characters.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    while let Some(next) = pattern.chars().next() {
        let crosses = pattern.starts_with("**");
        pattern = &pattern[if crosses { 2 } else { next.len_utf8() }..];
        if next == '*' {
            for (i, &c) in text.iter().enumerate() {
                reached[i + 1] |= reached[i] && (crosses || within_name(c));
            }
        } else {
            for (i, &c) in text.iter().enumerate().rev() {
                let fits = if next == '?' {
                    within_name(c)
                } else {
                    c == next
                };
                reached[i + 1] = reached[i] && fits;
            }
            reached[0] = false;
            if !reached.contains(&true) {
                return false;
            }
        }
    }
    reached[text.len()]
}

/// Matches the name, parameters and result of `name(parameters)result` one by one.
pub(super) fn matches_member(pattern: &str, member: &str) -> bool {
    let parts = |text| str::splitn(text, 3, ['(', ')']);
    pattern == "**(**)**"
        || parts(pattern)
            .zip(parts(member))
            .all(|(pattern, text)| matches(pattern, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_double_star_crosses_packages() {
        assert!(
            matches("La/*;", "La/B$1;")
                && !matches("La/*;", "La/b/C;")
                && !matches("La/*", "La/B;")
        );
        assert!(matches("La/**/C;", "La/b/c/C;") && !matches("La/**/C;", "La/C;"));
        assert!(matches("get?", "get𝒳") && !matches("get?", "get") && !matches("a?b", "a/b"));
    }

    #[test]
    fn many_stars_do_not_backtrack() {
        assert!(!matches(&("**a".repeat(60) + "*b*"), &"a".repeat(300)));
    }
}
