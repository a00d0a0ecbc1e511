//! The temporal traces of an LLVM instrumentation profile.

use bstr::ByteSlice;
use instr_profile::{Profile, Symbols};

use super::Traces;
use crate::error::Error;
use crate::symbols::Function;

impl Traces {
    /// The traces of a program that was built with `-pgo-temporal-instrumentation`.
    pub fn from_instr_profile(profile: &Profile) -> Result<Self, Error> {
        if profile.traces().is_empty() {
            return Err(Error::malformed(
                "this profile has no temporal traces; build with -mllvm -pgo-temporal-instrumentation, or use `codelayout trace`",
            ));
        }
        let names = Symbols::new(profile);
        let mut traces = Self::default();
        for trace in profile.traces() {
            traces.start_trace("", trace.weight)?;
            for name in trace.keys.iter().filter_map(|&key| names.name(key)) {
                // LLVM's `getIRPGOFuncName` puts the source file before a local function.
                let symbol = name.rsplit_once_str(";").map_or(name, |(_, symbol)| symbol);
                traces.add_call(Function::new(symbol))?;
            }
        }
        Ok(traces)
    }
}
