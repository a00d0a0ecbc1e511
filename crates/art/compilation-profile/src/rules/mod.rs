//! Baseline profile rules, in the dialect of profgen and the Android Gradle plugin.
//!
//! ```text
//! HSPLcom/app/Cart;->add(I)V          a method, with the flags hot, start-up and post-start-up
//! Lcom/app/Cart;                      a class
//! HPLcom/app/ui/**->**(**)**          ? is one character and * any run, short of / and ;   ** is any run
//! ```

mod compile;
mod explain;
mod follow_r8;
mod from_profile;
mod gate;
mod glob;
mod library;
mod matcher;
mod nearest;
mod obfuscation;
mod outcome;
mod parse;
mod patterns;
mod rule;
mod select;
pub(crate) mod set;
mod startup;

pub use compile::{CompileOptions, Compiled};
pub use from_profile::{NameUse, RulesOfProfile};
pub use gate::Gate;
pub use nearest::NearestMiss;
pub use obfuscation::Obfuscation;
pub use outcome::{Outcome, OutcomeCounts};
pub use rule::Rule;
pub use set::Rules;
pub use startup::{MisplacedClass, StartupLayout};
