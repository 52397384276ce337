//! Round numbers to mark along an axis, and their labels.

/// A place on an axis, and what is written there.
pub(crate) type Tick = (f64, String);

/// At most `most` multiples of 1, 2 or 5 times a power of ten.
pub(crate) fn linear([low, high]: [f64; 2], whole: bool, most: usize) -> Vec<Tick> {
    let least = ((high - low) / most as f64).max(if whole { 1.0 } else { f64::MIN_POSITIVE });
    let power = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|m| m * power).into_iter().find(|&step| step >= least);
    let step = step.unwrap_or(10.0 * power);
    let multiples = (0..=most).map(|index| ((low / step).ceil() + index as f64) * step + 0.0);
    let places = multiples.filter(|&place| place <= high + 1e-9 * step);
    let last_digit = (step.log10() + 1e-9).floor();
    let size = low.abs().max(high.abs());
    let label = |place: f64| match place {
        0.0 => "0".into(),
        _ if (1e-3..1e6).contains(&size) => format!("{place:.*}", (-last_digit).max(0.0) as usize),
        _ => scientific(place, (size.log10().floor() - last_digit).clamp(0.0, 16.0) as usize),
    };
    places.map(|place| (place, label(place).replace('-', "−"))).collect()
}

/// Powers of ten, with 2 and 5 times them where there is room.
pub(crate) fn logarithmic([low, high]: [f64; 2], whole: bool, most: usize) -> Vec<Tick> {
    let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let places = |multiples: &[f64], stride: i32| -> Vec<f64> {
        let powers = decades.clone().filter(|exponent| exponent % stride == 0);
        let all =
            powers.flat_map(|exponent| multiples.iter().map(move |m| m * 10f64.powi(exponent)));
        let inside = low * (1.0 - 1e-9)..=high * (1.0 + 1e-9);
        all.filter(|place| inside.contains(place) && (!whole || *place >= 1.0)).collect()
    };
    let fine = places(&[1.0, 2.0, 5.0], 1);
    if fine.len() < 3 {
        return linear([low, high], whole, most);
    }
    let sparser = (1..=decades.clone().count() as i32).map(|stride| places(&[1.0], stride));
    let mut candidates = [fine, places(&[1.0, 3.0], 1)].into_iter().chain(sparser);
    let places = candidates.find(|places| places.len() <= most).unwrap_or_default();
    let is_plain = places.iter().all(|place| (9e-4..1e6).contains(place));
    let label = |place| if is_plain { dacd_study::readable(place) } else { scientific(place, 0) };
    places.into_iter().map(|place| (place, label(place))).collect()
}

/// As in print: 10⁻³, or 2.5×10⁶.
fn scientific(number: f64, decimals: usize) -> String {
    let text = format!("{number:.decimals$e}");
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    let raised = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| raised[digit as usize]);
    let exponent: String = exponent.chars().map(raise).collect();
    match digits.parse::<f64>().unwrap_or(number) {
        1.0 => format!("10{exponent}"),
        digits => format!("{digits}×10{exponent}"),
    }
}
