//! What a mapping says.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::names::{Method, descriptors};

/// The start of the new name of a class that R8 removed.
pub(super) const REMOVED_PREFIX: &str = "LR8$$REMOVED$$CLASS$$";

/// A `mapping.txt`.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    pub(super) id: Option<String>,
    pub(super) compiler_version: Option<CompilerVersion>,
    /// By the descriptor in the DEX file.
    pub(super) classes: HashMap<Box<str>, MappedClass>,
    /// Every method that a line names. Others refer to them by position.
    pub(super) frames: Vec<Frame>,
}

/// The release of R8 that wrote a mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CompilerVersion {
    /// The 8 of 8.5.35.
    pub major: u32,
    /// The 5 of 8.5.35.
    pub minor: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Frame {
    /// As `La/B;->add(IJ)V`, with original names.
    pub(super) text: Box<str>,
    pub(super) is_synthesized: bool,
    /// The first method that it was inlined into.
    pub(super) inlined_into: Option<u32>,
}

impl Frame {
    pub(super) fn method(&self) -> Method<'_> {
        Method::parse(&self.text).unwrap_or(Method {
            class: "".into(),
            name: &self.text,
            signature: "".into(),
        })
    }

    pub(super) fn class(&self) -> &str {
        self.text.split_once("->").map_or("", |(class, _)| class)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct MappedClass {
    pub(super) original: Box<str>,
    pub(super) is_synthesized: bool,
    /// Sorted by new name and signature.
    pub(super) methods: Vec<MappedMethod>,
    /// The original descriptors of the classes that were merged into it.
    pub(super) merged: Vec<Box<str>>,
}

/// A method of the DEX file, with one outermost frame. One that R8 merged from several has several.
#[derive(Clone, Debug)]
pub(super) struct MappedMethod {
    pub(super) new_name: Box<str>,
    /// The signature in the DEX file. While reading, only where the mapping states it.
    pub(super) new_signature: Option<Box<str>>,
    pub(super) outermost: u32,
    /// The frames of the source's methods whose bodies it has.
    pub(super) sources: Vec<u32>,
}

impl MappedMethod {
    pub(super) fn name_in_dex(&self) -> (&str, &str) {
        (
            &self.new_name,
            self.new_signature.as_deref().unwrap_or_default(),
        )
    }
}

/// Where a method of a DEX file came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MethodOrigin<'a> {
    /// From these methods of the source. There are several if R8 merged their classes.
    Source(Vec<Method<'a>>),
    /// R8 made it: an outline, the constructor of a lambda or of merged classes, or the like. The
    /// name is one that no other method has, but means nothing in another build.
    Synthesized(Method<'a>),
}

impl<'a> MethodOrigin<'a> {
    /// Every name that it goes by.
    pub fn names(&self) -> &[Method<'a>] {
        match self {
            Self::Source(methods) => methods,
            Self::Synthesized(method) => std::slice::from_ref(method),
        }
    }
}

/// A method whose body R8 copied into another. Both are spelled as `La/B;->add(IJ)V`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlinedMethod<'a> {
    /// The original name of the method.
    pub method: &'a str,
    /// That of the first method that holds a copy.
    pub into: &'a str,
}

/// Renames the classes in a descriptor or signature, up to the 65,535 bytes that a class file can hold.
pub(super) fn rename<'a>(signature: &str, new_name: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut renamed = String::with_capacity(signature.len());
    for piece in descriptors(signature) {
        let element = piece.trim_start_matches('[');
        renamed += &piece[..piece.len() - element.len()];
        match new_name(element) {
            Some(name) if renamed.len() <= u16::MAX.into() => renamed += name,
            _ => renamed += element,
        }
    }
    renamed
}

impl Mapping {
    /// The `pg_map_id` that R8 also leaves in the code of the same build.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The release of R8 that wrote it, if it says.
    pub fn compiler_version(&self) -> Option<CompilerVersion> {
        self.compiler_version
    }

    /// Whether it lists no class.
    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    /// The original of a type descriptor. One that is not listed is its own.
    pub fn original_type<'a>(&'a self, descriptor: &'a str) -> Cow<'a, str> {
        match self.listed_class(descriptor) {
            Some(original) => original.into(),
            None if descriptor.starts_with('[') => {
                rename(descriptor, |new| self.listed_class(new)).into()
            }
            None => descriptor.into(),
        }
    }

    /// The first of the names in [`origin`](Self::origin).
    pub fn original_method<'a>(&'a self, method: Method<'a>) -> Method<'a> {
        match self.origin(method) {
            MethodOrigin::Source(mut methods) => methods.swap_remove(0),
            MethodOrigin::Synthesized(method) => method,
        }
    }

    /// Where a method came from. One that is not listed keeps its name, and gets the original types.
    pub fn origin<'a>(&'a self, method: Method<'a>) -> MethodOrigin<'a> {
        let wanted = (method.name, method.signature());
        let methods = self
            .classes
            .get(method.class())
            .map_or(&[][..], |class| &class.methods);
        let methods = &methods[methods.partition_point(|listed| listed.name_in_dex() < wanted)..];
        let listed = &methods[..methods.partition_point(|listed| listed.name_in_dex() == wanted)];

        let sources = listed.iter().flat_map(|listed| &listed.sources);
        let sources: Vec<_> = sources
            .map(|&frame| self.frames[frame as usize].method())
            .collect();
        if !sources.is_empty() {
            return MethodOrigin::Source(sources);
        }
        let mut original = Method {
            class: self.original_type(method.class()).into_owned().into(),
            name: method.name,
            signature: rename(method.signature(), |new| self.listed_class(new)).into(),
        };
        let Some(synthesized) = listed.first() else {
            return MethodOrigin::Source(vec![original]);
        };
        original.name = self.frames[synthesized.outermost as usize].method().name;
        MethodOrigin::Synthesized(original)
    }

    /// The original descriptors of the classes that R8 merged into a class of the DEX file. One that
    /// brought neither a field nor a method with line numbers leaves no trace.
    pub fn classes_merged_into(&self, descriptor: &str) -> impl Iterator<Item = &str> + use<'_> {
        let merged = self
            .classes
            .get(descriptor)
            .map_or(&[][..], |class| &class.merged);
        merged.iter().map(|class| &**class)
    }

    /// Whether R8 made a class of the DEX file, as it does for lambdas and outlines.
    pub fn is_synthesized_class(&self, descriptor: &str) -> bool {
        self.classes
            .get(descriptor)
            .is_some_and(|class| class.is_synthesized)
    }

    /// The methods that were inlined somewhere. They may still exist as well.
    pub fn inlined_methods(&self) -> impl Iterator<Item = InlinedMethod<'_>> {
        self.frames.iter().filter_map(|frame| {
            Some(InlinedMethod {
                method: &frame.text,
                into: &self.frames[frame.inlined_into? as usize].text,
            })
        })
    }

    /// The original descriptors of the classes that it lists as removed, in no order. R8 lists only
    /// some: [`Usage`](crate::Usage) has them all.
    pub fn removed_classes(&self) -> impl Iterator<Item = &str> {
        let removed = self
            .classes
            .iter()
            .filter(|(new, _)| new.starts_with(REMOVED_PREFIX));
        removed.map(|(_, class)| &*class.original)
    }

    /// The original descriptor of a class. One that is not listed is its own.
    pub fn original_class<'a>(&'a self, descriptor: &'a str) -> &'a str {
        self.listed_class(descriptor).unwrap_or(descriptor)
    }

    fn listed_class(&self, descriptor: &str) -> Option<&str> {
        self.classes.get(descriptor).map(|class| &*class.original)
    }
}
