//! Sources that the user's closure takes apart: the pieces of `split`, and the nodes of a tree.

use std::{iter, mem};

use crate::join;
use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;
use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// `split` halves this many times, for a piece on each core of a large machine.
const HALVINGS: u32 = 7;

/// A tree is opened level by level until it has this many subtrees to share out, or for this many levels.
const OPENING: (usize, usize) = (1024, 256);

/// The iterator over the pieces that `splitter` makes of `data`, in order.
///
/// `splitter` returns two halves, or else the whole and `None`. It is not asked for more than 128 pieces, on any
/// number of threads.
///
/// ```
/// use scheduler::{parallel_iter::split, prelude::*};
///
/// let pieces = split(&[1, 2, 3, 4][..], |all| match all.split_at(all.len() / 2) {
///     (low, high) if all.len() > 2 => (low, Some(high)),
///     _ => (all, None),
/// });
/// assert_eq!(pieces.collect::<Vec<_>>(), [[1, 2], [3, 4]]);
/// ```
pub fn split<D: Send, S: Fn(D) -> (D, Option<D>) + Sync>(data: D, splitter: S) -> Split<D, S> {
    let data = Mutex::new(data);
    Split { data, splitter }
}

iterator_type! {
    /// Made by [`split`].
    pub struct Split<D, S> {
        /// In a lock, because it need not be `Sync`.
        data: Mutex<D>,
        splitter: S,
    }
}

impl<D: Clone, S: Clone> Clone for Split<D, S> {
    fn clone(&self) -> Self {
        let data = Mutex::new(unpoisoned(self.data.lock()).clone());
        let splitter = self.splitter.clone();
        Self { data, splitter }
    }
}

impl<D: Send, S: Fn(D) -> (D, Option<D>) + Send + Sync> ParallelIterator for Split<D, S> {
    type Item = D;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        Shape::exact(1 << HALVINGS).inexact()
    }

    fn par_drive<C: Consumer<D>>(self, consumer: &C, sink: SinkOf<'_, C>) {
        let pieces = pieces(unpoisoned(self.data.into_inner()), HALVINGS, &self.splitter);
        pieces.into_par_iter().par_drive(consumer, sink);
    }
}

fn pieces<D: Send>(
    data: D,
    halvings: u32,
    splitter: &(impl Fn(D) -> (D, Option<D>) + Sync),
) -> Vec<D> {
    match if halvings > 0 {
        splitter(data)
    } else {
        (data, None)
    } {
        (whole, None) => vec![whole],
        (left, Some(right)) => {
            let halve = |half| pieces(half, halvings - 1, splitter);
            let (mut left, right) = join(|| halve(left), || halve(right));
            left.extend(right);
            left
        }
    }
}

/// The iterator over the nodes of a tree, each before its descendants.
///
/// ```
/// use scheduler::{parallel_iter::walk_tree_prefix, prelude::*};
///
/// let nodes = walk_tree_prefix(1, |n| (2 * n..2 * n + 2).filter(|child| *child < 6));
/// assert_eq!(nodes.collect::<Vec<u32>>(), [1, 2, 4, 5, 3]);
/// ```
pub fn walk_tree_prefix<S: Send, B, I>(root: S, children_of: B) -> WalkTreePrefix<S, B>
where
    B: Fn(&S) -> I + Send + Sync,
    I: IntoIterator<Item = S>,
{
    WalkTree {
        root: Mutex::new(root),
        children_of,
        is_prefix: true,
    }
}

/// The iterator over the nodes of a tree, each after its descendants.
pub fn walk_tree_postfix<S: Send, B, I>(root: S, children_of: B) -> WalkTreePostfix<S, B>
where
    B: Fn(&S) -> I + Send + Sync,
    I: IntoIterator<Item = S>,
{
    WalkTree {
        is_prefix: false,
        ..walk_tree_prefix(root, children_of)
    }
}

/// The same as [`walk_tree_prefix`].
pub fn walk_tree<S: Send, B, I>(root: S, children_of: B) -> WalkTree<S, B>
where
    B: Fn(&S) -> I + Send + Sync,
    I: IntoIterator<Item = S>,
{
    walk_tree_prefix(root, children_of)
}

iterator_type! {
    /// Made by [`walk_tree`].
    pub struct WalkTree<S, B> {
        /// In a lock, because it need not be `Sync`.
        root: Mutex<S>,
        children_of: B,
        is_prefix: bool,
    }
}

/// Made by [`walk_tree_prefix`].
pub type WalkTreePrefix<S, B> = WalkTree<S, B>;
/// Made by [`walk_tree_postfix`].
pub type WalkTreePostfix<S, B> = WalkTree<S, B>;

/// What is still to come of a walk.
enum Step<S> {
    Node(S),
    Subtree(S),
}

impl<S: Send, B: Fn(&S) -> I + Send + Sync, I: IntoIterator<Item = S>> ParallelIterator
    for WalkTree<S, B>
{
    type Item = S;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        Shape::exact(OPENING.0).inexact()
    }

    fn par_drive<C: Consumer<S>>(self, consumer: &C, sink: SinkOf<'_, C>) {
        // Pushes the steps that `step` stands for, one level down, in order.
        let open = |step: Step<S>, steps: &mut Vec<Step<S>>| {
            let Step::Subtree(node) = step else {
                return steps.push(step);
            };
            let before = steps.len();
            steps.extend((self.children_of)(&node).into_iter().map(Step::Subtree));
            steps.insert(
                if self.is_prefix { before } else { steps.len() },
                Step::Node(node),
            );
        };
        let mut steps = vec![Step::Subtree(unpoisoned(self.root.into_inner()))];
        for _ in 0..OPENING.1 {
            let subtrees = steps
                .iter()
                .filter(|it| matches!(it, Step::Subtree(_)))
                .count();
            if subtrees == 0 || subtrees >= OPENING.0 {
                break;
            }
            let level = mem::take(&mut steps)
                .into_par_iter()
                .fold(Vec::new, |mut steps, step| {
                    open(step, &mut steps);
                    steps
                });
            steps.extend(level.collect::<Vec<_>>().into_iter().flatten());
        }
        // With a stack of its own, so that a tree can be of any depth.
        let walk = |step| {
            let mut stack = vec![step];
            iter::from_fn(move || {
                loop {
                    match stack.pop()? {
                        Step::Node(node) => return Some(node),
                        subtree => {
                            let before = stack.len();
                            open(subtree, &mut stack);
                            stack[before..].reverse();
                        }
                    }
                }
            })
        };
        (steps.into_par_iter().flat_map_iter(walk)).par_drive(consumer, sink);
    }
}
