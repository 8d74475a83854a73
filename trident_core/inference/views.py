"""What each member is shown of a post: all of it or a digest, with or without stated identity."""

from collections.abc import Iterable, Mapping

from trident_core.domain.posts import Post
from trident_core.inference.bundle import MemberSpec
from trident_core.inference.digest import digest
from trident_core.inference.identity import without_identity
from trident_core.inference.members import Member, MemberView


def digest_guide(specs: Iterable[MemberSpec]) -> MemberSpec:
    """The member that picks the sentences of a digest."""
    return next(spec for spec in specs if spec.kind == "three_head" and not spec.digest_words)


class PostViews:
    """Builds a member's view of one post when it is first asked for."""

    def __init__(self, members: Mapping[str, Member], post: Post, neutral_identity: bool) -> None:
        self._members = members
        self._post = post
        self._neutral_text = without_identity(post.text) if neutral_identity else post.text
        self._built: dict[tuple[str, str], MemberView] = {}

    def as_written(self, name: str) -> MemberView:
        """For evidence and factors."""
        return self._view(name, self._post.text)

    def neutral(self, name: str) -> MemberView:
        """For the level and the timing."""
        return self._view(name, self._neutral_text)

    def _view(self, name: str, text: str) -> MemberView:
        if (name, text) not in self._built:
            member, shown = self._members[name], text
            if words := member.spec.digest_words:
                guide = self._view(digest_guide(m.spec for m in self._members.values()).name, text)
                parts = [text[start:end] for start, end in guide.sentences]
                shown = digest(parts, guide.suspicion(), words, member.spec.gives_timing)
            self._built[name, text] = MemberView(member, shown, self._post.position)
        return self._built[name, text]
