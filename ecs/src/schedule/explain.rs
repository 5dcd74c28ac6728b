//! A schedule's order and its reasons, as text and as a graph.

use std::fmt::{self, Write};

use super::order::{Span, spans};
use super::stage::dependencies;
use super::states::AnyState;
use super::{Nesting, Schedule, Source, Step};
use crate::world::Moment;

/// The order of a schedule, its barriers, and which type makes which system wait. From [`Schedule::explain`].
#[derive(Clone, Copy, Debug)]
pub struct Explanation<'a>(&'a Schedule);

impl Schedule {
    /// Says why two systems do not run side by side: a barrier stands between them, or one waits for the other.
    ///
    /// ```
    /// use ecs::prelude::*;
    ///
    /// let mut frame = Schedule::new();
    /// frame.add_system((|_: View<&mut u32>| ()).named("heal"));
    /// frame.add_system((|_: View<&u32>| ()).named("draw"));
    /// assert_eq!(
    ///     frame.explain().to_string(),
    ///     "heal\ndraw\n    waits for heal: it reads the component `u32`, which that writes\n"
    /// );
    /// assert!(frame.explain().dot().to_string().starts_with("digraph"));
    /// ```
    #[must_use]
    pub fn explain(&self) -> Explanation<'_> {
        Explanation(self)
    }

    /// Why the system at `place` of a span must wait for the one at `earlier`, if it must.
    fn reasons(&self, span: &Span, place: usize, earlier: usize) -> Vec<String> {
        let [own, other] = [place, earlier].map(|it| &self.systems[span.systems[it].0]);
        let mut reasons = Vec::new();
        for access in own.accesses() {
            for theirs in other.accesses().filter(|it| it.conflicts_with(access)) {
                let (role, name) = (access.role, access.name);
                let reason = match (access.exclusive, theirs.exclusive) {
                    (true, true) => format!("both write the {role} `{name}`"),
                    (true, false) => format!("it writes the {role} `{name}`, which that reads"),
                    (false, _) => format!("it reads the {role} `{name}`, which that writes"),
                };
                if !reasons.contains(&reason) {
                    reasons.push(reason);
                }
            }
        }
        if span.systems[place].1.contains(&earlier) {
            reasons.push("`before` or `after` says so".to_owned());
        }
        reasons
    }

    /// The steps that run at a change of state, which have no place in the order.
    fn hooks(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|it| it.is_hook())
    }
}

impl Step {
    fn title(&self) -> String {
        let nesting = match self {
            Self::Exclusive(exclusive) if exclusive.is_barrier() => return "barrier".to_owned(),
            Self::Exclusive(exclusive) => {
                return format!("barrier, then alone: {}", exclusive.name);
            }
            Self::Nested(nesting, _) => nesting,
        };
        let between_barriers = |what: String| format!("{what}, between barriers");
        let named = |state: &dyn AnyState, at: Source| {
            format!(
                "the `{}` of {}:{}",
                state.state_type().name,
                at.file(),
                at.line()
            )
        };
        match nesting {
            Nesting::Once => between_barriers("a schedule".to_owned()),
            Nesting::Phase(name) => between_barriers(format!("the phase {name:?}")),
            Nesting::If(condition) => between_barriers(format!("if {}", condition.name)),
            Nesting::While(condition) => between_barriers(format!("while {}", condition.name)),
            Nesting::In(state, at) => between_barriers(format!("in {}", named(&**state, at))),
            Nesting::On(Moment::Enter, state, at) => format!("on entering {}", named(&**state, at)),
            Nesting::On(Moment::Exit, state, at) => format!("on leaving {}", named(&**state, at)),
        }
    }
}

impl fmt::Display for Explanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_text(f, self.0, "")
    }
}

fn write_text(f: &mut fmt::Formatter<'_>, schedule: &Schedule, indent: &str) -> fmt::Result {
    let write_step = |f: &mut fmt::Formatter<'_>, step: &Step| {
        writeln!(f, "{indent}-- {}", step.title())?;
        match step {
            Step::Nested(_, inner) => write_text(f, inner, &format!("{indent}|   ")),
            Step::Exclusive(_) => Ok(()),
        }
    };
    let spans = match spans(schedule) {
        Ok(spans) => spans,
        Err(fault) => return writeln!(f, "{indent}cannot run: {fault}"),
    };
    schedule.hooks().try_for_each(|step| write_step(f, step))?;
    for span in &spans {
        let system = |place: usize| &schedule.systems[span.systems[place].0];
        for place in 0..span.systems.len() {
            let thread = if system(place).on_caller {
                ", on the calling thread"
            } else {
                ""
            };
            writeln!(f, "{indent}{}{thread}", system(place).body.name)?;
            for earlier in 0..place {
                let reasons = schedule.reasons(span, place, earlier).join("; ");
                if !reasons.is_empty() {
                    writeln!(
                        f,
                        "{indent}    waits for {}: {reasons}",
                        system(earlier).body.name
                    )?;
                }
            }
        }
        span.step
            .map_or(Ok(()), |step| write_step(f, &schedule.steps[step]))?;
    }
    Ok(())
}

impl<'a> Explanation<'a> {
    /// The same as a graph in the DOT language, which Graphviz draws: `dot -Tsvg frame.dot`.
    #[must_use]
    pub fn dot(self) -> impl fmt::Display + use<'a> {
        let mut graph = Graph::default();
        graph.add(self.0, None);
        format!(
            "digraph schedule {{\nnode [shape=box];\n{}{}}}\n",
            graph.nodes, graph.edges
        )
    }
}

/// A node goes by its number.
#[derive(Default)]
struct Graph {
    nodes: String,
    /// Apart from the nodes, since an edge inside a cluster would draw both its ends there.
    edges: String,
    count: usize,
}

fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('&', "&amp;").replace('\n', "\\n"))
}

impl Graph {
    fn node(&mut self, label: &str, style: &str) -> usize {
        self.count += 1;
        _ = writeln!(
            self.nodes,
            "n{} [label={}, style={style}];",
            self.count,
            quoted(label)
        );
        self.count
    }

    fn edge(&mut self, from: usize, to: usize, label: &str) {
        _ = writeln!(self.edges, "n{from} -> n{to} [label={}];", quoted(label));
    }

    /// Adds a schedule that follows the node `start`. Returns the nodes that end it.
    fn add(&mut self, schedule: &Schedule, start: Option<usize>) -> Vec<usize> {
        let spans = match spans(schedule) {
            Ok(spans) => spans,
            Err(fault) => return vec![self.node(&format!("cannot run: {fault}"), "bold")],
        };
        schedule
            .hooks()
            .for_each(|step| _ = self.add_step(step, &[]));
        let mut ends = Vec::from_iter(start);
        for span in &spans {
            let (first, starts) = (self.count + 1, ends.clone());
            for (place, earlier) in dependencies(&schedule.systems, span)
                .into_iter()
                .enumerate()
            {
                let node = self.node(&schedule.systems[span.systems[place].0].body.name, "solid");
                if earlier.is_empty() {
                    starts.iter().for_each(|&it| self.edge(it, node, ""));
                }
                for &other in &earlier {
                    self.edge(
                        first + other,
                        node,
                        &schedule.reasons(span, place, other).join("\n"),
                    );
                }
                ends.retain(|&end| end >= first && !earlier.contains(&(end - first)));
                ends.push(node);
            }
            if let Some(step) = span.step {
                ends = vec![self.add_step(&schedule.steps[step], &ends)];
            }
        }
        ends
    }

    /// Returns the node that ends it.
    fn add_step(&mut self, step: &Step, after: &[usize]) -> usize {
        let barrier = |graph: &mut Self, label: &str, after: &[usize]| {
            let node = graph.node(label, "filled");
            after.iter().for_each(|&it| graph.edge(it, node, ""));
            node
        };
        let Step::Nested(_, inner) = step else {
            return barrier(self, &step.title(), after);
        };
        _ = writeln!(self.nodes, "subgraph cluster_{} {{", self.count);
        let start = barrier(self, &step.title(), after);
        let ends = self.add(inner, Some(start));
        let end = barrier(self, "barrier", &ends);
        self.nodes.push_str("}\n");
        end
    }
}
