//! The tier at the end of a method's name, as `Compiler::compGetTieringName` gives it.

/// From the least to the most optimised code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Optimisation {
    InstrumentedTier0,
    Unoptimised,
    /// On-stack replacement compiles only the rest of a running loop.
    OnStackReplacement,
    InstrumentedTier1,
    Full,
}

/// A name without its tier, and the tier if it has one.
pub(crate) fn split(name: &str) -> (&str, Option<&str>) {
    if let Some(rest) = name.strip_suffix(')')
        && let Some((stem, tier)) = rest.rsplit_once(" (")
        && ["Tier", "FullOpts", "MinOpts"]
            .iter()
            .any(|word| tier.contains(word))
    {
        return (stem, Some(tier));
    }
    (name, None)
}

/// How optimised the listing called `name` is. Runtimes before .NET 8 name no tier.
pub(crate) fn optimisation(name: &str) -> Optimisation {
    let (_, Some(tier)) = split(name) else {
        return Optimisation::Full;
    };
    // A method may start in tier 0 and be switched to FullOpts, and from there to MinOpts.
    let is_optimised =
        (tier.contains("Tier1") || tier.contains("FullOpts")) && !tier.contains("MinOpts");
    match (is_optimised, tier.contains("Instrumented")) {
        _ if tier.contains("OSR") => Optimisation::OnStackReplacement,
        (true, false) => Optimisation::Full,
        (true, true) => Optimisation::InstrumentedTier1,
        (false, false) => Optimisation::Unoptimised,
        (false, true) => Optimisation::InstrumentedTier0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiers_rank_by_how_final_their_code_is() {
        let tiers = [
            "Instrumented Tier0",
            "Tier0",
            "Tier1-OSR",
            "Instrumented Tier1",
            "Tier1",
        ];
        let ranks = tiers.map(|tier| optimisation(&format!("A:f() ({tier})")));
        assert!(ranks.is_sorted_by(|a, b| a < b));
        assert_eq!(
            optimisation("A:f() (Tier-0 switched to FullOpts)"),
            Optimisation::Full
        );
        assert_eq!(
            optimisation("A:f() (Tier0-FullOpts-MinOpts)"),
            Optimisation::Unoptimised
        );
        assert_eq!(split("A:f(int)"), ("A:f(int)", None));
    }
}
