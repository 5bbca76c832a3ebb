//! An engine for cells that have a shape. It converts between the two forms of `domain/region.rs`: the
//! engine within holds 0 outside the shape, and its callers see the nearest value inside.

use std::sync::Arc;

use super::{Engine, Order, Pace, Reply, Scheme};
use crate::domain::{Field, Region, Tally, narrowed, summarise};
use crate::error::Result;
use crate::model::Parameters;

/// The most values that are fetched at once for probes.
const FETCHED_VALUES: usize = 1 << 23;

struct Confined {
    engine: Box<dyn Engine>,
    scheme: Scheme,
    regions: Vec<Option<Arc<Region>>>,
}

/// Returns `engine` itself unless the model has a shape.
pub(super) fn confined(engine: Box<dyn Engine>, scheme: &Scheme) -> Box<dyn Engine> {
    let Some(_) = scheme.model.shape else { return engine };
    Box::new(Confined { regions: vec![None; engine.slots()], engine, scheme: scheme.clone() })
}

impl Confined {
    fn region(&self, slot: usize) -> &Region {
        self.regions[slot].as_ref().expect("a cell is loaded before it is stepped")
    }
}

impl Engine for Confined {
    fn slots(&self) -> usize {
        self.engine.slots()
    }

    fn load(
        &mut self,
        slot: usize,
        parameters: &Parameters,
        field: &Field,
        tally: Option<&Tally>,
    ) -> Result<()> {
        self.regions[slot] = self.scheme.geometry(parameters).map(|it| it.rim.region.clone());
        let (region, mut field, mut tally) = (self.region(slot), field.clone(), tally.cloned());
        region.blank(&mut field.values, 0.0);
        tally.iter_mut().for_each(|it| Tally::regions(region)[0].blank(it.planes_mut(), 0.0));
        self.engine.load(slot, parameters, &field, tally.as_ref())
    }

    fn set_pace(&mut self, slot: usize, pace: Pace) {
        self.engine.set_pace(slot, pace);
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        let mut replies = self.engine.run(orders)?;
        for (order, reply) in orders.iter().zip(&mut replies) {
            let region = self.region(order.slot);
            reply.field.iter_mut().for_each(|field| region.extend(&mut field.values));
            reply.tally.iter_mut().for_each(|it| Tally::regions(region)[0].extend(it.planes_mut()));
        }
        // The ranges of the engine's own probe include the zeros, so they are taken from the field.
        let probes = orders
            .iter()
            .zip(&mut replies)
            .filter_map(|(order, it)| Some((order.slot, it.probe.as_mut()?)));
        let at_once =
            FETCHED_VALUES.div_ceil(self.scheme.species() * self.scheme.grid.mesh.points());
        for batch in Vec::from_iter(probes).chunks_mut(at_once) {
            let looks = Vec::from_iter(batch.iter().map(|&(slot, _)| Order {
                slot,
                fetch_field: true,
                ..Order::default()
            }));
            for ((slot, probe), reply) in batch.iter_mut().zip(self.engine.run(&looks)?) {
                let (region, field) = (self.region(*slot), reply.field.expect("it was asked for"));
                probe.ranges = field
                    .each_species()
                    .map(|it| summarise(&narrowed(&region.select(it))).0)
                    .collect();
                probe.change *= region.mesh.points() as f64 / region.count as f64;
            }
        }
        Ok(replies)
    }
}
