//! Shipping prices. Every test here passes, and still some faults would get through.

/// The price in cents of sending a parcel.
///
/// ```
/// assert_eq!(shipping::price(400, 1_000), 490);
/// ```
pub fn price(grams: u32, order_cents: u32) -> u32 {
    if order_cents >= 5_000 {
        return 0;
    }
    490 + 150 * extra_kilos(grams)
}

fn extra_kilos(grams: u32) -> u32 {
    grams.saturating_sub(1_000).div_ceil(1_000)
}

/// Whether a postcode is five digits.
pub fn is_postcode(text: &str) -> bool {
    text.len() == 5 && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_order_ships_free() {
        assert_eq!(price(400, 9_000), 0);
    }

    #[test]
    fn each_further_kilo_costs_more() {
        assert_eq!(price(1_001, 1_000), 640);
        assert_eq!(price(2_001, 1_000), 790);
    }

    #[test]
    fn a_postcode_is_accepted() {
        assert!(is_postcode("10115"));
    }
}
