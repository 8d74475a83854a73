"""Three people work on copies of one project, in any order and with clocks that are wrong.

The oracle is a plain set of the edits that each copy has received. It knows nothing of `seen`.
"""

import itertools
import shutil
import tempfile
from datetime import timedelta
from functools import cache
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.helpers import POSTS, add, copy_of, exported, labels
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.followups import ActionKind, Outcome
from trident_core.domain.posts import now
from trident_core.exchange.inputs import Input
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.importing import import_posts
from trident_core.project.packets import merge_packet, split_into_packets
from trident_core.project.store import Project
from trident_core.reports.handover import handover_sheet
from trident_core.review import intents
from trident_core.review.queue import QueueIndex, Show
from trident_core.review.session import ReviewSession

KEY, ID = 1, POSTS[0]["id"]
# A raw key, which spares SQLCipher its slow derivation.
PACKET_KEY = f"x'{'ab' * 32}'"
PLACES = st.integers(0, 3)
PEOPLE = st.sampled_from(["Ana", "Ben", "Cy"])
SKEWS = st.sampled_from([-400, -1, 0, 1, 400])
LEVELS = st.sampled_from(Level)
KINDS = st.sampled_from([kind for kind in ActionKind if kind is not ActionKind.MOVED])
UNFINISHED = st.one_of(
    st.builds(intents.SetLevel, LEVELS),
    st.builds(intents.SetTiming, st.sampled_from(Timing)),
    st.builds(intents.AddFactor, st.just("hopelessness")),
    st.builds(intents.WriteNote, st.sampled_from(["a", "b"])),
    st.just(intents.Skip()),
)


@cache
def empty_project():
    with tempfile.TemporaryDirectory() as folder:
        Project(path := Path(folder, "a.trident"), None, create=True).close()
        return path.read_bytes()


class Copy:
    """`decided` and `opened` are what this copy has received; `dealt_with`, what had a reply."""

    def __init__(self, project, passphrase=None):
        self.project, self.passphrase = project, passphrase
        self.decided, self.opened, self.dealt_with = {}, set(), set()
        self.last_checked = None

    def receive(self, other):
        self.decided |= other.decided
        self.opened |= other.opened
        self.dealt_with |= other.dealt_with
        return self


class Team(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.names, self.files = Path(tempfile.mkdtemp()), itertools.count(), []
        first = self.new_project()
        add(first, POSTS[:1])
        self.copies = [Copy(first), Copy(copy_of(first, "laptop.trident"))]

    def teardown(self):
        for copy in self.copies:
            copy.project.close()
        shutil.rmtree(self.folder)

    def new_project(self):
        (path := self.folder / f"{next(self.names)}.trident").write_bytes(empty_project())
        return Project(path, None)

    def session(self, place, who, skew):
        copy = self.copies[place % len(self.copies)]
        return copy, ReviewSession(copy.project, who, lambda: now() + timedelta(days=skew))

    def note_decision(self, copy, who, level):
        """Its maker may have seen anything in this copy, or if blind only their own."""
        blind = copy.project.settings.sealed
        copy.dealt_with |= {n for n, (by, _) in copy.decided.items() if by == who or not blind}
        copy.decided[next(self.names)] = who, level

    @rule(place=PLACES, who=PEOPLE, skew=SKEWS, intent=UNFINISHED)
    def edit(self, place, who, skew, intent):
        copy, session = self.session(place, who, skew)
        own = session.case(KEY).standing
        amends = isinstance(intent, intents.LabelIntent) and {a.source for a in own.decisions} == {
            who
        }
        before = copy.project.case(KEY).standing
        session.perform(KEY, intent)
        if amends and session.case(KEY).standing.decisions != own.decisions:
            self.note_decision(copy, who, session.case(KEY).standing.labels.level)
        else:
            after = copy.project.case(KEY).standing
            assert (after.labels, bool(after.differing)) == (before.labels, bool(before.differing))

    @rule(place=PLACES, who=PEOPLE, skew=SKEWS, level=LEVELS)
    def confirm(self, place, who, skew, level):
        copy, session = self.session(place, who, skew)
        before = copy.project.case(KEY).annotations
        for intent in (intents.SetLevel(level), intents.Confirm(may_lower=True)):
            session.perform(KEY, intent)
        if copy.project.case(KEY).annotations != before:
            self.note_decision(copy, who, level)
        assert session.case(KEY).standing.labels.level is level

    @rule(place=PLACES, skew=SKEWS, level=LEVELS)
    def adjudicate(self, place, skew, level):
        copy, session = self.session(place, "Lead", skew)
        session.perform(KEY, intents.Adjudicate(labels(level.label), "reread", may_lower=True))
        self.note_decision(copy, "Lead", level)
        standing = copy.project.case(KEY).standing
        assert (standing.labels.level, standing.differing) == (level, ())

    @rule(place=PLACES, who=PEOPLE, skew=SKEWS, kind=KINDS)
    def act(self, place, who, skew, kind):
        copy, session = self.session(place, who, skew)
        session.perform(KEY, intents.RecordAction(kind, who, outcome=Outcome.OTHER))
        copy.dealt_with |= {each for each in copy.opened if each[1] == who or not session.blind}
        copy.opened |= {(next(self.names), who)} if kind.weight else set()

    @rule(place=PLACES, who=PEOPLE, level=LEVELS, kind=KINDS)
    def think_better_of_it(self, place, who, level, kind):
        copy, session = self.session(place, who, 0)
        before = copy.project.case(KEY).standing
        for intent in (
            intents.SetLevel(level),
            intents.Confirm(True),
            intents.RecordAction(kind, who, outcome=Outcome.OTHER),
        ):
            session.perform(KEY, intent)
        while session.undo():
            pass
        assert copy.project.case(KEY).standing == before

    @precondition(lambda self: len(self.copies) < 4)
    @rule(who=PEOPLE, blind=st.booleans())
    def split(self, who, blind):
        (folder := self.folder / str(next(self.names))).mkdir()
        lead = self.copies[0]
        (path,) = split_into_packets(
            lead.project, [KEY], [who], 0, folder, PACKET_KEY, "Lead", blind=blind
        )
        packet = Copy(Project(path, PACKET_KEY), PACKET_KEY).receive(lead)
        packet.decided = {n: each for n, each in lead.decided.items() if each[0] == who}
        packet.opened = set() if blind else packet.opened
        self.copies.append(packet)

    @rule(place=PLACES, into=PLACES)
    def merge(self, place, into):
        theirs, ours = (self.copies[n % len(self.copies)] for n in (place, into))
        theirs.project.back_up(path := self.folder / f"{next(self.names)}.trident")
        merge_packet(ours.project, path, theirs.passphrase, "Lead")
        ours.receive(theirs)

    @rule(place=PLACES, extension=st.sampled_from(["jsonl", "csv"]))
    def export_and_import_into_itself_and_a_new_project(self, place, extension):
        copy = self.copies[place % len(self.copies)]
        path = self.folder / f"{next(self.names)}.{extension}"
        export(copy.project, ExportRequest(path), "Ben")
        self.files.append((path, Copy(None).receive(copy)))
        before = exported(copy.project)
        with self.new_project() as new:
            for target in (copy.project, new):
                import_posts(target, Input.of_file(path), "Lead")
                assert exported(target) == before

    @precondition(lambda self: self.files)
    @rule(which=st.integers(0, 9), into=PLACES)
    def import_an_old_export(self, which, into):
        path, then = self.files[which % len(self.files)]
        ours = self.copies[into % len(self.copies)]
        import_posts(ours.project, Input.of_file(path), "Lead")
        ours.receive(then)

    @invariant()
    def nothing_is_lowered_by_what_had_not_seen_it(self):
        for copy in self.copies:
            standing = copy.project.case(KEY).standing
            for name, (_, level) in copy.decided.items():
                assert name in copy.dealt_with or standing.labels.level >= level
            assert standing.followed or copy.opened <= copy.dealt_with

    @invariant()
    def the_queue_the_post_the_export_and_the_handover_agree(self):
        for copy in self.copies:
            project, case = copy.project, copy.project.case(KEY)
            if case == copy.last_checked:
                continue
            copy.last_checked, index = case, QueueIndex(project, None, "")
            standing, row = case.standing, exported(project)[ID]
            sheet = handover_sheet(project, index, "Lead", False).html()
            level, timing = standing.labels.level, standing.labels.timing
            assert index.decided_level[KEY] == (-1 if level is None else level)
            assert index.timing[KEY] == (-1 if timing is None else timing)
            if standing.decision:
                assert (row["level"], row.get("timing")) == (
                    level.label,
                    None if timing is None else timing.label,
                )
                listed = standing.followed or (standing.labels.severe and not standing.attended)
                assert not listed or f"<td>{standing.labels.summary}<br>" in sheet
            else:
                assert row["status"] not in ("confirmed", "adjudicated")
            assert index.showing(Show.DIFFERING)[KEY] == standing.differs
            assert row.get("differing", False) == bool(
                standing.differing or standing.actions_differ
            )
            raised = index.showing(Show.RAISED)[KEY], row.get("raised_unconfirmed", False)
            assert (*raised, "raised it to" in sheet) == (case.raised.assessed,) * 3
            followed = index.showing(Show.FOLLOWED)[KEY], "1 open follow-up." in sheet
            assert (*followed, ActionKind(row.get("follow_up", "resolved")).weight > 0) == (
                standing.followed,
            ) * 3


TestTeam = Team.TestCase
# Shrinking takes minutes here, and a failure prints its steps anyway.
TestTeam.settings = settings(max_examples=25, stateful_step_count=25, phases=[Phase.generate])
