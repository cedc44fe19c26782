//! What code is about, as far as its names tell, and how much that weighs.

use falsum_mutate::Operator;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Authorisation,
    Money,
    Validation,
    General,
    Utility,
}

/// A word that ends with `*` stands for all that start so. Words with a second meaning, such as "token", are left out.
#[rustfmt::skip]
const WORDS: &[(Topic, &[&str])] = &[
    (Topic::Authorisation, &[
        "acl", "admin*", "auth", "authent*", "authn", "authoris*", "authoriz*", "authz", "credential*", "csrf", "forbid*",
        "jwt", "login", "logout", "oauth", "owner*", "passw*", "permission*", "permit*", "privilege*", "rbac", "role",
        "roles", "superuser", "unauth*",
    ]),
    (Topic::Money, &[
        "allowance", "balance", "balances", "billing", "cents", "charge", "charges", "checkout", "coins", "coupon*",
        "currenc*", "debit", "deposit*", "discount*", "fee", "fees", "invoice*", "mint", "money", "pay", "payment*",
        "payout*", "price*", "pricing", "refund*", "salary", "subtotal", "tax", "taxes", "vat", "wallet*", "withdraw*",
    ]),
    (Topic::Validation, &["invalid", "sanitis*", "sanitiz*", "valid", "validat*", "validity", "verif*"]),
    (Topic::Utility, &[
        "debug", "describe", "display", "fmt", "helper*", "log", "logger", "logging", "misc", "print*", "repr", "util*",
    ]),
];

/// The words of `isValid_HTTPUrl`: is, valid, http, url.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphabetic()).filter(|run| !run.is_empty()) {
        let letters: Vec<char> = run.chars().collect();
        let mut word = String::new();
        for (index, letter) in letters.iter().enumerate() {
            let follows_small = index > 0 && letters[index - 1].is_lowercase();
            let leads_small = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
            if letter.is_uppercase() && !word.is_empty() && (follows_small || leads_small) {
                words.push(std::mem::take(&mut word));
            }
            word.extend(letter.to_lowercase());
        }
        words.push(word);
    }
    words
}

impl Topic {
    /// The weightiest topic that a text has a word of, and that word.
    pub fn named_in(text: &str) -> Option<(Self, String)> {
        let words = words(text);
        let fits = |word: &str, known: &str| {
            known.strip_suffix('*').map_or(word == known, |start| word.starts_with(start))
        };
        WORDS.iter().find_map(|(topic, known)| {
            Some((*topic, words.iter().find(|word| known.iter().any(|known| fits(word, known)))?.clone()))
        })
    }

    pub fn of_operator(operator: Operator) -> Option<Self> {
        match operator {
            Operator::DropGuard | Operator::DropModifier | Operator::Caller | Operator::DropInvalidation => {
                Some(Self::Authorisation)
            }
            Operator::StoreCoins | Operator::IgnoreResult => Some(Self::Money),
            Operator::DropCheck | Operator::NegateCheck => Some(Self::Validation),
            _ => None,
        }
    }

    pub fn weight(self) -> f64 {
        match self {
            Self::Authorisation => 2.2,
            Self::Money => 2.0,
            Self::Validation => 1.5,
            Self::General => 1.0,
            Self::Utility => 0.6,
        }
    }

    /// What a fault there can do.
    pub fn stake(self) -> Option<&'static str> {
        match self {
            Self::Authorisation => Some("A fault here can let the wrong person in"),
            Self::Money => Some("A fault here can cost money"),
            Self::Validation => Some("A fault here can let bad input through"),
            Self::General | Self::Utility => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_goes_by_whole_words() {
        assert_eq!(words("isValid_HTTPUrl2"), ["is", "valid", "http", "url"]);
        let topic = |text| Topic::named_in(text).map(|(topic, _)| topic);
        assert_eq!(topic("utils.checkPermissions"), Some(Topic::Authorisation));
        assert_eq!(topic("Cart::total_price"), Some(Topic::Money));
        assert_eq!(topic("__repr__"), Some(Topic::Utility));
        for text in ["author", "syntax", "feed", "payload", "invalidate_cache", "logic"] {
            assert_eq!(topic(text), None, "{text}");
        }
    }
}
