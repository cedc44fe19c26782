//! Files that name their own encoding. Falsum works on UTF-8, and says so in each changed file that it writes.

use encoding_rs::Encoding;

use crate::Language;

/// A file's text, or `None` if it is neither in the encoding that it names nor, if it names none, in UTF-8.
pub fn decode(language: &dyn Language, bytes: Vec<u8>) -> Option<String> {
    let Some(span) = language.declared_encoding(&bytes) else { return String::from_utf8(bytes).ok() };
    let name = String::from_utf8_lossy(&bytes[span.range()]).to_lowercase().replace('_', "-");
    let encoding = match name.as_str() {
        // On the web these names stand for Windows-1252.
        "latin-1" | "latin1" | "iso-8859-1" | "iso8859-1" | "iso-latin-1" => {
            return Some(encoding_rs::mem::decode_latin1(&bytes).into_owned());
        }
        _ if name.starts_with("utf-8") => encoding_rs::UTF_8,
        "cp932" => encoding_rs::SHIFT_JIS,
        "cp936" => encoding_rs::GBK,
        "cp949" => encoding_rs::EUC_KR,
        _ => Encoding::for_label(name.as_bytes())?,
    };
    encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(|text| text.into_owned())
}

/// The text with UTF-8 in place of any other encoding that it names.
pub fn declaring_utf8(language: &dyn Language, mut text: String) -> String {
    let is_other = |span: &crate::Span| !text[span.range()].to_lowercase().starts_with("utf");
    if let Some(span) = language.declared_encoding(text.as_bytes()).filter(is_other) {
        text.replace_range(span.range(), "utf-8");
    }
    text
}
