//! Puts the groups on real pages, from the base on.

use std::collections::BTreeMap;

use super::model::Model;
use super::padding::Padding;
use super::partition::Group;
use super::tuning::TUNING;

/// The most groups weighed for a place on one page.
const MAX_RELATED: usize = 512;

/// Finds the first of a list of sizes that is at most some room. It is a binary tree in an array,
/// whose leaves are the sizes and whose inner nodes hold the least size below them.
struct FirstFit(Vec<u64>);

impl FirstFit {
    /// A list in which nothing fits yet.
    fn new(length: usize) -> Self {
        Self(vec![u64::MAX; 2 * length.next_power_of_two()])
    }

    fn set(&mut self, index: usize, size: u64) {
        let mut at = self.0.len() / 2 + index;
        self.0[at] = size;
        while at > 1 {
            at /= 2;
            self.0[at] = self.0[2 * at].min(self.0[2 * at + 1]);
        }
    }

    fn find(&self, room: u64) -> Option<usize> {
        let leaves = self.0.len() / 2;
        let mut at = 1;
        while at < leaves {
            at = 2 * at + usize::from(self.0[2 * at] > room);
        }
        (self.0[at] <= room).then(|| at - leaves)
    }
}

/// The functions that start on one page.
#[derive(Debug, Default)]
pub(super) struct Page {
    /// Where the first of them is planned to start.
    pub(super) start: u64,
    /// What the members and the overhang's head may take without moving later pages.
    pub(super) room: u64,
    pub(super) members: Vec<usize>,
    pub(super) overhang: Option<usize>,
}

struct Packer<'n> {
    model: &'n Model,
    /// Densest first. A placed one is `None`.
    groups: Vec<Option<Group>>,
    group_of: Vec<usize>,
    any: FirstFit,
    /// Only the groups without an overhang.
    closed: FirstFit,
    /// What each waiting group has with the current page: ties, and calls that would be near.
    related: BTreeMap<usize, (f64, f64)>,
    /// The ties that leave the current page.
    cut: f64,
}

fn density(group: &Group) -> f64 {
    group.cut / group.size as f64
}

impl<'n> Packer<'n> {
    fn new(model: &'n Model, groups: Vec<Group>) -> Self {
        let mut packer = Self {
            model,
            groups: vec![None; groups.len()],
            group_of: vec![usize::MAX; model.nodes.len()],
            any: FirstFit::new(groups.len()),
            closed: FirstFit::new(groups.len()),
            related: BTreeMap::new(),
            cut: 0.0,
        };
        for (index, group) in groups.into_iter().enumerate() {
            for node in group.nodes() {
                packer.group_of[node] = index;
            }
            packer.put(index, group);
        }
        packer
    }

    fn put(&mut self, index: usize, group: Group) {
        self.any.set(index, group.size);
        self.closed.set(
            index,
            if group.overhang.is_some() {
                u64::MAX
            } else {
                group.size
            },
        );
        self.groups[index] = Some(group);
    }

    fn take(&mut self, index: usize) -> Group {
        self.any.set(index, u64::MAX);
        self.closed.set(index, u64::MAX);
        self.groups[index].take().unwrap_or_default()
    }

    fn densest(&self) -> Option<&Group> {
        self.groups[self.any.find(self.model.page)?].as_ref()
    }

    /// Notes that `share` of `node` is on the current page.
    fn attract(&mut self, node: usize, share: f64, is_whole: bool) {
        for link in &self.model.nodes[node].links {
            let other = link.other as usize;
            let index = self.group_of[other];
            if let Some(Some(group)) = self.groups.get(index) {
                let (ties, near) = self.related.entry(index).or_default();
                *ties += share * f64::from(link.tie);
                if is_whole {
                    // Calls out of an overhang are far in any case.
                    let called = if group.overhang == Some(other) {
                        0.0
                    } else {
                        link.called
                    };
                    *near += f64::from(link.calls + called);
                }
            }
        }
        // Groups are numbered by density, so the last are those least worth weighing.
        while self.related.len() > MAX_RELATED {
            self.related.pop_last();
        }
    }

    /// The group that gains most, for its size, from joining the current page.
    fn choose(&self, room: u64, has_overhang: bool) -> Option<usize> {
        let floor = density(self.densest()?) * TUNING.overhang_density;
        // An overhang keeps the next page from being a fresh one, which the densest group may need.
        let open = self.any.find(room).filter(|&index| {
            self.groups[index]
                .as_ref()
                .is_some_and(|group| density(group) >= floor)
        });
        // The overhang itself is a better neighbour for its head than unrelated are.
        let unrelated = self
            .closed
            .find(room)
            .into_iter()
            .chain(open)
            .filter(|_| !has_overhang);
        let gain = |index: usize| {
            let group = self.groups[index].as_ref().filter(|group| {
                group.size <= room && !(has_overhang && group.overhang.is_some())
            })?;
            let (ties, near) = self.related.get(&index).copied().unwrap_or_default();
            let price = |cut| self.model.price(cut, self.model.page);
            let added = price(self.cut + group.cut - 2.0 * ties) - price(self.cut);
            Some((
                (near + self.model.price(group.cut, group.size) - added) / group.size as f64,
                index,
            ))
        };
        unrelated
            .chain(self.related.keys().copied())
            .filter_map(gain)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, index)| index)
    }

    /// Fills the `room` bytes that the overhang `tail` left of `page`, and returns what remains.
    fn fill(&mut self, page: &mut Page, mut room: u64, tail: Option<usize>) -> u64 {
        self.related.clear();
        self.cut = tail.map_or(0.0, |tail| TUNING.tail_share * self.model.nodes[tail].ties);
        if let Some(tail) = tail {
            self.attract(tail, TUNING.tail_share, false);
        }
        // A fresh page starts with the densest group that fits.
        let mut first = self.any.find(room).filter(|_| tail.is_none());
        loop {
            let Some(index) = first
                .take()
                .or_else(|| self.choose(room, page.overhang.is_some()))
            else {
                // No group fits. If all of the overhang does, it becomes a member, and another may.
                let rest = |node: usize| self.model.nodes[node].size - self.model.nodes[node].head;
                let Some(node) = page.overhang.take_if(|&mut node| rest(node) <= room) else {
                    return room;
                };
                room -= rest(node);
                page.members.push(node);
                continue;
            };
            let group = self.take(index);
            self.cut += group.cut - 2.0 * self.related.remove(&index).unwrap_or_default().0;
            room -= group.size;
            for node in group.nodes() {
                self.attract(node, 1.0, group.overhang != Some(node));
            }
            page.overhang = page.overhang.or(group.overhang);
            page.members.extend(group.members);
        }
    }

    /// Ends a page that no padding can: functions of the least dense groups run on over its
    /// boundary. Returns the room left before that.
    fn straddle(&mut self, page: &mut Page, mut room: u64) -> u64 {
        while room > 0 && page.overhang.is_none() {
            while self.groups.pop_if(|group| group.is_none()).is_some() {}
            let Some(index) = self.groups.len().checked_sub(1) else {
                break;
            };
            let mut group = self.take(index);
            let member = group
                .members
                .pop()
                .map(|node| (node, self.model.nodes[node].size));
            let Some((node, taken)) =
                member.or_else(|| group.overhang.take().map(|node| (node, group.size)))
            else {
                break;
            };
            group.size -= taken;
            if group.size > 0 {
                self.put(index, group);
            }
            match room.checked_sub(self.model.nodes[node].size) {
                Some(left) => {
                    page.members.push(node);
                    room = left;
                }
                None => page.overhang = Some(node),
            }
        }
        room
    }
}

/// Plans pages from `base` on for `groups`, which come densest first. `padding` is only tried
/// out, to learn which gaps can be padded.
pub(super) fn pack(
    model: &Model,
    groups: Vec<Group>,
    base: u64,
    mut padding: Padding,
) -> Vec<Page> {
    let mut packer = Packer::new(model, groups);
    let mut pages: Vec<Page> = Vec::new();
    let mut at = base;
    while packer.densest().is_some() {
        let start = at.next_multiple_of(model.usual_align);
        let mut page = Page {
            start,
            ..Page::default()
        };
        let end = (start + 1).next_multiple_of(model.page);
        let tail = pages
            .last()
            .and_then(|last| last.overhang)
            .filter(|_| !start.is_multiple_of(model.page));
        let mut gap = packer.fill(&mut page, end - start, tail);
        at = end;
        if let Some(node) = page.overhang {
            gap += model.nodes[node].head;
        } else if let Some(next) = packer.densest() {
            let latest = end + (model.page - next.size) / model.usual_align * model.usual_align;
            at = padding.pad(end - gap, end, latest, model.usual_align, &mut Vec::new());
            if at + model.usual_align <= end {
                gap = packer.straddle(&mut page, end - at);
            }
        }
        if let Some(overhang) = page.overhang {
            // It starts where the gap does.
            let node = &model.nodes[overhang];
            page.room = end - gap - start + node.head;
            at = end - gap + node.size;
        } else {
            page.room = end - start;
            at = at.max(end);
        }
        pages.push(page);
    }
    pages
}
