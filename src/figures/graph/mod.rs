//! The topology graph: the PCIe tree above the cards, and NVLinks and results below them.

mod bundles;
mod lanes;
mod tree;

use std::collections::BTreeMap;

use super::palette::{Paint, Status, Tone};
use super::scene::{Align, Area, Focus, Point, Scene};
use super::text::{bold, plain};
use crate::model::{Code, Confidence, Gpu, Outcome, Part, Report, RouteId, Severity, Via, words};
use crate::tables::Table;
use tree::{Kind, Node};

const NODE_HEIGHT: f32 = 48.0;
const LEVEL: f32 = 100.0;
/// Keeps borders and the ring of a chosen card inside the scene.
const EDGE: f32 = 4.0;

#[derive(Clone, Debug)]
pub struct Graph {
    pub scene: Scene,
    pub footnote: String,
    pub table: Table,
    /// The wire from each GPU up to its processor.
    wires: BTreeMap<u32, Vec<Point>>,
    cards: BTreeMap<u32, Area>,
    nvlinked: Vec<(u32, u32)>,
}

impl Graph {
    /// `None` where there is no GPU to draw.
    pub fn of(report: &Report) -> Option<Self> {
        let evidence = &report.evidence;
        let roots = tree::build(evidence);
        let depth = roots.iter().map(Node::depth).max()?;
        let (results, left_out) = bundles::results(evidence);
        let nvlinks = bundles::nvlinks(evidence);
        let nvlinked = nvlinks.iter().flat_map(|bundle| bundle.group.pairs.clone()).collect();
        let bundles: Vec<_> = nvlinks.into_iter().chain(results).collect();

        let (card, gap) = match evidence.gpus.len() {
            ..=2 => ((176.0, 84.0), 32.0),
            3..=4 => ((132.0, 84.0), 12.0),
            5..=8 => ((112.0, 60.0), 10.0),
            _ => ((80.0, 60.0), 6.0),
        };
        let row = evidence.gpus.len() as f32 * (card.0 + gap) - gap;
        let width = bundles.iter().map(lanes::pill_width).fold(row, f32::max) + 2.0 * EDGE;
        let table = Table::new(["part", "connected to", "link"], []);
        let graph = Self {
            scene: Scene::new(width, 0.0),
            footnote: String::new(),
            table,
            wires: BTreeMap::new(),
            cards: BTreeMap::new(),
            nvlinked,
        };
        let mut drawing = Drawing {
            report,
            graph,
            boxes: Scene::default(),
            card,
            pitch: card.0 + gap,
            cards_top: EDGE + depth as f32 * LEVEL,
            many_roots: roots.len() > 1,
        };

        let (mut left, mut previous) = ((width - row) / 2.0, None::<Area>);
        for root in &roots {
            let area = drawing.node(root, left, 0, None, &[]);
            if let Some(previous) = previous.replace(area) {
                drawing.graph.scene.line([previous.centre(), area.centre()], Tone::Wire, 4.0);
            }
            left += root.leaves() as f32 * drawing.pitch;
        }
        let Drawing { mut graph, boxes, cards_top, .. } = drawing;
        graph.scene.height = lanes::draw(&mut graph.scene, &bundles, &graph.cards, cards_top + card.1) + EDGE;
        graph.scene.place(boxes, (0.0, 0.0));
        for bundle in &bundles {
            graph.table.rows.push(vec![words::gpus(&bundle.group.gpus), "each other".to_owned(), bundle.label.clone()]);
        }
        graph.footnote = match left_out {
            0 if evidence.host.is_virtual() => "A virtual machine hides how its cards are really connected.".to_owned(),
            0 => String::new(),
            1 => "One pair has no direct route and goes through main memory. That is normal.".to_owned(),
            count => format!("{count} pairs have no direct route and go through main memory. That is normal."),
        };
        Some(graph)
    }

    /// The line along which a route's data flows.
    pub fn path(&self, route: RouteId) -> Vec<Point> {
        let wire = |end: crate::model::End| end.gpu().and_then(|gpu| self.wires.get(&gpu)).cloned().unwrap_or_default();
        let (mut up, mut down) = (wire(route.from), wire(route.to));
        match (route.via, route.pair()) {
            (Via::Local, _) => return Vec::new(),
            (Via::Direct, Some((a, b))) if self.nvlinked.contains(&(a.min(b), a.max(b))) => {
                let below = |gpu: u32, drop: f32| (self.cards[&gpu].centre().0, self.cards[&gpu].bottom() + drop);
                return vec![below(a, 0.0), below(a, 16.0), below(b, 16.0), below(b, 0.0)];
            }
            (Via::Direct, _) => {
                // Each level adds four points, the last of which is the middle of the node above.
                while up.len() > 4 && down.len() > 4 && up[up.len() - 5] == down[down.len() - 5] {
                    up.truncate(up.len() - 4);
                    down.truncate(down.len() - 4);
                }
            }
            _ => {}
        }
        up.into_iter().chain(down.into_iter().rev()).collect()
    }
}

struct Drawing<'a> {
    report: &'a Report,
    graph: Graph,
    /// Drawn last, over the wires.
    boxes: Scene,
    card: (f32, f32),
    pitch: f32,
    cards_top: f32,
    many_roots: bool,
}

impl Drawing<'_> {
    /// Draws a node and all below it over the cards that start at `left`. `above` is the wire from its parent up.
    fn node(&mut self, node: &Node, left: f32, level: usize, parent: Option<(&str, Area)>, above: &[Point]) -> Area {
        let span = node.leaves() as f32 * self.pitch - (self.pitch - self.card.0);
        let area = match node.kind {
            Kind::Gpu(_) => Area::new(left, self.cards_top, self.card.0, self.card.1),
            _ => Area::around(
                (left + span / 2.0, EDGE + level as f32 * LEVEL + NODE_HEIGHT / 2.0),
                span.min(168.0),
                NODE_HEIGHT,
            ),
        };
        let (title, subtitle, part) = self.describe(node.kind);
        let suspicion = part.and_then(|part| self.suspicion(part));

        let mut wire = Vec::new();
        if let Some((parent_title, parent)) = parent {
            let (x, bus) = (area.centre().0, parent.bottom() + 14.0);
            wire = [(x, area.y), (x, bus), (parent.centre().0, bus), parent.centre()]
                .into_iter()
                .chain(above.iter().copied())
                .collect();
            self.graph.scene.stroke(
                &wire[..4],
                Tone::Wire,
                if node.kind == Kind::Unknown { 2.5 } else { 4.0 },
                node.kind == Kind::Unknown,
            );
            let has_link = !matches!(node.kind, Kind::HostBridge(_) | Kind::Unknown);
            let link = node.uplink.map_or(if has_link { "PCIe ?" } else { "" }.to_owned(), |link| link.to_string());
            if has_link {
                self.link_label((x, area.y - 18.0), &link, suspicion.filter(|_| matches!(node.kind, Kind::Gpu(_))));
            }
            self.graph.table.rows.push(vec![title.clone(), parent_title.to_owned(), link]);
        }

        if let Kind::Gpu(index) = node.kind {
            self.report.evidence.gpu(index).into_iter().for_each(|gpu| self.gpu_card(gpu, area));
            self.graph.wires.insert(index, wire);
            self.graph.cards.insert(index, area);
            return area;
        }
        self.junction(area, &title, &subtitle, suspicion);
        let mut child_left = left;
        for child in &node.children {
            self.node(child, child_left, level + 1, Some((&title, area)), &wire);
            child_left += child.leaves() as f32 * self.pitch;
        }
        area
    }

    fn describe(&self, kind: Kind) -> (String, String, Option<Part>) {
        let (title, subtitle, part) = match kind {
            Kind::Processor(Some(node)) if self.many_roots => {
                (format!("Processor {node}"), "and its memory (NUMA)", Some(Part::Processor))
            }
            Kind::Processor(_) => ("Processor".to_owned(), "and main memory", Some(Part::Processor)),
            Kind::HostBridge(_) => ("Host bridge".to_owned(), "", None),
            Kind::Switch(address) => ("PCIe switch".to_owned(), "", Some(Part::Switch(address))),
            Kind::ToldSwitch(..) => ("PCIe switch".to_owned(), "", None),
            Kind::Unknown if self.report.evidence.host.is_virtual() => {
                ("Path unknown".to_owned(), "virtual machine", None)
            }
            Kind::Unknown => ("Path unknown".to_owned(), "", None),
            Kind::Gpu(index) => (format!("GPU {index}"), "", Some(Part::Slot(index))),
        };
        (title, subtitle.to_owned(), part)
    }

    /// Whether this part is some finding's likeliest cause.
    fn suspicion(&self, part: Part) -> Option<(Tone, Confidence)> {
        self.report.findings.iter().find_map(|finding| {
            let cause = finding.causes.first().filter(|cause| cause.suspect == Some(part))?;
            Some((Status::from(finding.severity).tone(), cause.confidence))
        })
    }

    fn link_label(&mut self, centre: Point, link: &str, suspicion: Option<(Tone, Confidence)>) {
        let font = if suspicion.is_some() { bold(11.0) } else { plain(11.0) };
        let area = Area::around(centre, font.width(link) + 10.0, 18.0);
        match suspicion {
            Some((tone, _)) => self.boxes.card(area, 4.0, tone.soft(), tone, 1.5),
            None => self.boxes.fill(area, 4.0, Tone::Card),
        }
        let meaning =
            suspicion.map_or("generation and lanes".to_owned(), |(_, confidence)| format!("{confidence} cause"));
        self.graph.scene.hotspot(area, format!("Link {link}: {meaning}"), None);
        self.boxes.text(centre, Align::Centre, link, font, suspicion.map_or(Tone::Dim, |(tone, _)| tone));
    }

    fn junction(&mut self, area: Area, title: &str, subtitle: &str, suspicion: Option<(Tone, Confidence)>) {
        let (subtitle, font, tone) = match suspicion {
            Some((tone, confidence)) => {
                self.boxes.card(area, 8.0, tone.soft(), tone, 2.0);
                (format!("{confidence} cause"), bold(12.0), tone)
            }
            None => {
                self.boxes.card(area, 8.0, Paint(Tone::Border, 0.35), Tone::Border, 1.0);
                (subtitle.to_owned(), plain(12.0), Tone::Dim)
            }
        };
        let ((x, y), room) = (area.centre(), area.width - 6.0);
        let title_font = bold((14.0_f32).min(14.0 * room / bold(14.0).width(title)));
        self.boxes.text(
            (x, if subtitle.is_empty() { y } else { y - 8.0 }),
            Align::Centre,
            title,
            title_font,
            Tone::Text,
        );
        if !subtitle.is_empty() {
            self.boxes.text((x, y + 10.0), Align::Centre, &font.fit(&subtitle, room), font, tone);
        }
        self.graph.scene.hotspot(area, [title, &subtitle].join(", ").trim_end_matches(", ").to_owned(), None);
    }

    fn gpu_card(&mut self, gpu: &Gpu, area: Area) {
        let (status, state) = gpu_state(self.report, gpu.index);
        let is_large = area.height > 70.0;
        let pad = if is_large { 12.0 } else { 7.0 };
        let border =
            if status >= Status::Warning { (status.tone().into(), 2.0) } else { (Paint(Tone::Wire, 0.6), 1.0) };
        self.boxes.card(area, 8.0, Tone::Card, border.0, border.1);
        let (title, name) = if is_large { (bold(15.0), plain(13.0)) } else { (bold(13.0), plain(11.0)) };
        self.boxes.text((area.x + pad, area.y + 19.0), Align::Left, &format!("GPU {}", gpu.index), title, Tone::Text);
        let radius = if is_large { 8.0 } else { 7.0 };
        self.boxes.badge((area.right() - pad - radius + 2.0, area.y + 19.0), radius, status);
        self.boxes.text(
            (area.x + pad, area.y + 42.0),
            Align::Left,
            &name.fit(gpu.short_name(), area.width - 2.0 * pad + 2.0),
            name,
            Tone::Text,
        );
        if is_large {
            let memory = gpu.memory_bytes.map(|bytes| format!("{:.0} GB", bytes as f64 / f64::from(1 << 30)));
            let facts: Vec<String> =
                memory.into_iter().chain(gpu.temperature_c.map(|celsius| format!("{celsius} °C"))).collect();
            self.boxes.text(
                (area.x + pad, area.y + 64.0),
                Align::Left,
                &plain(12.0).fit(&facts.join(" · "), area.width - 2.0 * pad),
                plain(12.0),
                Tone::Dim,
            );
        }
        self.graph.scene.hotspot(
            area,
            format!("GPU {}, {}: {state}", gpu.index, gpu.short_name()),
            Some(Focus::Gpu(gpu.index)),
        );
    }
}

/// How a GPU is doing on its own. A finding about the route between two GPUs is not held against either.
pub fn gpu_state(report: &Report, gpu: u32) -> (Status, String) {
    use Code::{Acs, DriverFalsePeer, Interrupted, Iommu, PeerDataCorrupt, PeerError, PeerHang, PeerSlow, PowerSupply};
    let is_about_routes = |code| {
        matches!(
            code,
            PeerDataCorrupt
                | PeerHang
                | PeerError
                | PeerSlow
                | Iommu
                | Acs
                | DriverFalsePeer
                | Interrupted
                | PowerSupply
        )
    };
    let own = report.findings.iter().find(|finding| {
        finding.severity > Severity::Note && finding.gpus.contains(&gpu) && !is_about_routes(finding.code)
    });
    let is_intact = |id: RouteId| report.evidence.route(id).is_some_and(|route| route.outcome == Outcome::Intact);
    let has_worked = report
        .evidence
        .stress
        .iter()
        .flat_map(|stress| &stress.tallies)
        .any(|tally| tally.gpu == gpu && tally.work.products > 0);
    match own {
        Some(finding) => (finding.severity.into(), finding.title.clone()),
        None if has_worked
            || [RouteId::local(gpu), RouteId::upload(gpu), RouteId::download(gpu)].into_iter().all(is_intact) =>
        {
            (Status::Good, "works on its own".to_owned())
        }
        None => (Status::Unknown, "not tested on its own".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::{diagnose, fixture};
    use crate::figures::scene::Shape;
    use crate::model::{Closeness, pairs};

    fn assert_tidy(scene: &Scene) {
        let text_area = |shape: &Shape| match shape {
            Shape::Text { at, align, text, font, .. } => {
                let width = font.width(text);
                let x = at.0 - width * [0.0, 0.5, 1.0][*align as usize];
                Some(Area::new(x, at.1 - font.size / 2.0, width, font.size))
            }
            _ => None,
        };
        let overlap = |a: &Area, b: &Area| a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom();
        for areas in [
            scene.hotspots.iter().map(|spot| spot.area).collect::<Vec<_>>(),
            scene.shapes.iter().filter_map(text_area).collect(),
        ] {
            for (position, area) in areas.iter().enumerate() {
                assert!(
                    area.x >= 0.0 && area.y >= 0.0 && area.right() <= scene.width && area.bottom() <= scene.height,
                    "{area:?}"
                );
                assert!(!areas[..position].iter().any(|other| overlap(area, other)), "{area:?}");
            }
        }
    }

    #[test]
    fn nothing_overlaps_or_sticks_out_with_one_to_sixteen_gpus_in_any_state() {
        let mut random = fastrand::Rng::with_seed(2);
        for count in (1..=16).flat_map(|count| [count; 3]) {
            let mut evidence = fixture::checked(count);
            for route in &mut evidence.routes {
                if random.u8(..12) == 0 {
                    route.outcome = random.choice([Outcome::Hang, Outcome::Corrupt, Outcome::Untested]).unwrap();
                }
            }
            if random.bool() {
                evidence.ports.clear();
                let levels =
                    [Closeness::OneSwitch, Closeness::HostBridge, Closeness::AcrossProcessors, Closeness::Nvlink(2)];
                evidence.closeness = pairs(&evidence.indices())
                    .into_iter()
                    .map(|(a, b)| (a, b, random.choice(levels).unwrap()))
                    .collect();
            }
            let graph = Graph::of(&diagnose(evidence)).unwrap();
            assert_eq!(graph.cards.len(), count as usize);
            assert_tidy(&graph.scene);
        }
    }

    #[test]
    fn a_virtual_machines_tree_is_drawn_as_unknown() {
        let mut evidence = fixture::healthy();
        evidence.host.virtual_machine = Some(true);
        let parts: Vec<String> =
            Graph::of(&diagnose(evidence)).unwrap().table.rows.into_iter().map(|row| row[0].clone()).collect();
        assert_eq!(parts[..3], ["Path unknown", "GPU 0", "GPU 1"]);
    }

    #[test]
    fn direct_traffic_turns_at_the_switch_and_relayed_traffic_at_the_processor() {
        let graph = Graph::of(&diagnose(fixture::healthy())).unwrap();
        let top = |route| graph.path(route).into_iter().map(|point| point.1).fold(f32::MAX, f32::min);
        assert_eq!(top(fixture::DIRECT) - top(fixture::STAGED), LEVEL);
    }
}
