//! The samples in the order of the page, with their groups and what makes them stand out.

use std::ops::Range;

use anyhow::Result;

use super::curves::{self, PANELS, Panel};
use super::groups::Groups;
use super::sample::Sample;
use super::svg;
use super::switches::Switches;

pub struct Study {
    pub(super) members: Vec<Member>,
    /// Empty unless the user gave them.
    pub(super) groups: Vec<Group>,
    pub(super) switches: Option<Switches>,
}

pub struct Member {
    pub sample: Sample,
    /// An index into the study's groups.
    pub group: Option<usize>,
    /// The panels in which its curve stands out.
    pub outlier_in: Vec<&'static Panel>,
}

pub struct Group {
    pub name: String,
    pub colour: &'static str,
    members: Range<usize>,
}

impl Study {
    pub fn new(samples: Vec<Sample>, groups: Option<&Groups>, switches: Option<Switches>) -> Result<Self> {
        let members = samples.into_iter().map(|sample| Member { sample, group: None, outlier_in: Vec::new() });
        let mut study = Self { members: members.collect(), groups: Vec::new(), switches };
        groups.map(|groups| study.order_by(groups)).transpose()?;
        for panel in PANELS {
            let curves: Vec<_> = study.samples().map(|sample| panel.points(&sample.global)).collect();
            curves::outliers(panel, &curves)
                .into_iter()
                .for_each(|member| study.members[member].outlier_in.push(panel));
        }
        Ok(study)
    }

    /// Groups, and the samples of each, come in the order of their file.
    fn order_by(&mut self, groups: &Groups) -> Result<()> {
        let ranked = self.members.drain(..).map(|member| Ok((groups.of(&member.sample.name)?, member)));
        let mut rest = ranked.collect::<Result<Vec<_>>>()?;
        rest.sort_by_key(|&((rank, _), _)| rank);
        while let Some(&((_, name), _)) = rest.first() {
            let (index, start) = (self.groups.len(), self.members.len());
            let own = rest.extract_if(.., |((_, group), _)| *group == name);
            self.members.extend(own.map(|(_, member)| Member { group: Some(index), ..member }));
            self.groups.push(Group {
                name: name.into(),
                colour: svg::colour(index),
                members: start..self.members.len(),
            });
        }
        Ok(())
    }

    pub(super) fn samples(&self) -> impl Iterator<Item = &Sample> + Clone {
        self.members.iter().map(|member| &member.sample)
    }

    pub(super) fn samples_of(&self, group: &Group) -> impl Iterator<Item = &Sample> + Clone + use<'_> {
        self.members[group.members.clone()].iter().map(|member| &member.sample)
    }

    pub(super) fn group_of(&self, member: &Member) -> Option<&Group> {
        member.group.map(|group| &self.groups[group])
    }
}

impl Member {
    pub fn is_outlier(&self) -> bool {
        !self.outlier_in.is_empty()
    }
}
