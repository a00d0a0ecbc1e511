//! A profile with the names and lines of another build.

use foldhash::HashSet;
use pgokit_binary::Binary;
use pgokit_symbol::stable_name;
use sample_profile::{Location, Name, Profile, ProfileBuilder, Record, RecordId};

use super::names::Pairing;

/// What has no partner stays as it is, since a third build may have it again.
pub(super) fn rewrite(profile: &Profile, pairing: &Pairing) -> Profile {
    let mut builder = ProfileBuilder::new();
    builder.set_probe_based(profile.is_probe_based());
    builder.set_flow_sensitive(profile.is_flow_sensitive());
    builder.set_preinlined(profile.is_preinlined());
    for function in profile.functions() {
        let leaf = new_name(function.record().name(), pairing);
        let top = if profile.is_context_sensitive() {
            let frames = function.frames();
            let callers = frames.len() - 1;
            let callers = frames
                .take(callers)
                .map(|(name, at)| (new_name(name, pairing), new_location(name, at, pairing)));
            builder.context(callers, leaf)
        } else {
            builder.function(leaf)
        };
        builder.add_head(top, function.head());
        // The records from the top level down to the current one, each with its old name.
        let mut path: Vec<(RecordId, Name<'_>)> = Vec::new();
        for record in function.record().walk() {
            path.truncate(record.depth());
            let id = match path.last() {
                Some(&(caller, caller_name)) => {
                    let call_site = new_location(caller_name, record.call_site(), pairing);
                    builder.inlinee(caller, call_site, new_name(record.name(), pairing))
                }
                None => top,
            };
            path.push((id, record.name()));
            copy_counts(&record, id, &mut builder, pairing);
        }
    }
    builder.finish()
}

/// The symbol list for the new build: the functions of the old list, under their new names. One that
/// is new is not listed, so that the compiler does not take it for cold. One that these binaries lack
/// stays, since it may be another binary's.
pub(super) fn idle_functions<'a, 'b: 'a>(
    profile: &'a Profile,
    binaries: &[Binary<'b>],
) -> Vec<Name<'a>> {
    let old: HashSet<&[u8]> = profile
        .symbols()
        .filter_map(|name| name.as_bytes())
        .collect();
    if old.is_empty() {
        return Vec::new();
    }
    let mut idle: HashSet<_> = old.iter().map(|name| stable_name(name)).collect();
    // All instantiations of a generic function may have one stable name, and some of them be hot.
    for name in profile
        .functions()
        .filter_map(|function| function.record().name().as_bytes())
    {
        idle.remove(&stable_name(name));
    }
    let mut present = HashSet::default();
    let mut listed = Vec::new();
    for name in binaries.iter().flat_map(Binary::symbol_names) {
        let stable = stable_name(name);
        if old.contains(name) || idle.contains(&stable) {
            listed.push(name);
        }
        present.insert(stable);
    }
    listed.extend(
        old.iter()
            .filter(|name| !present.contains(&stable_name(name))),
    );
    listed.into_iter().map(Name::new).collect()
}

fn copy_counts(record: &Record<'_>, id: RecordId, builder: &mut ProfileBuilder, pairing: &Pairing) {
    let partner = pairing.partner(record.name());
    let moved = |old: Location| match &partner {
        Some(partner) => Location::new(partner.line(old.line()), old.discriminator()),
        None => old,
    };
    builder.add_total(id, record.total());
    builder.set_checksum(id, record.checksum());
    builder.set_attributes(id, record.attributes());
    for line in record.lines() {
        builder.add_count(id, moved(line.location()), line.count());
        for (target, count) in line.calls() {
            builder.add_call(id, moved(line.location()), new_name(target, pairing), count);
        }
    }
    for (location, vtable, count) in record.vtables() {
        builder.add_vtable(id, moved(location), vtable, count);
    }
}

fn new_name<'a>(old: Name<'a>, pairing: &'a Pairing) -> Name<'a> {
    match pairing.partner(old) {
        Some(partner) if partner.is_renamed => {
            partner.outline.name.as_deref().map_or(old, Name::new)
        }
        _ => old,
    }
}

fn new_location(function: Name<'_>, old: Location, pairing: &Pairing) -> Location {
    let line = pairing
        .partner(function)
        .map_or(old.line(), |partner| partner.line(old.line()));
    Location::new(line, old.discriminator())
}
