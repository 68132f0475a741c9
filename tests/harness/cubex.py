"""A reader of CUBE4 profiles that shares no code with the product, from Python's tar and XML readers."""
import collections
import dataclasses
import pathlib
import struct
import tarfile
from xml.etree import ElementTree

Region = collections.namedtuple("Region", "name mangled file line paradigm role")
Location = collections.namedtuple("Location", "rank thread name")


@dataclasses.dataclass(eq=False, repr=False)
class CallPath:
    region: Region
    parent: "CallPath"
    parameters: dict
    children: list = dataclasses.field(default_factory=list)
    values: dict = dataclasses.field(default_factory=dict)  # metric name -> one value per location

    @property
    def name(self):
        """The regions' names from below the root, as in "main/solve/MPI_Send"."""
        names, path = [], self
        while path.parent:
            names.append(path.region.name)
            path = path.parent
        return "/".join(reversed(names))

    def total(self, metric):
        return sum(self.values.get(metric, ()))


class Profile:
    def __init__(self, path):
        self.directory = pathlib.Path(path).parent
        with tarfile.open(path) as archive:
            members = {member.name: archive.extractfile(member).read() for member in archive}
        anchor = ElementTree.fromstring(members["anchor.xml"])
        self._read_locations(anchor)
        self._read_tree(anchor)
        self.metrics = [self._read_metric(metric, members) for metric in anchor.iter("metric")]

    def _read_locations(self, anchor):
        by_id = {int(location.get("Id")):
                 Location(int(group.findtext("rank")), int(location.findtext("rank")), location.findtext("name"))
                 for group in anchor.iter("locationgroup") for location in group.iter("location")}
        self.locations = [by_id[number] for number in range(len(by_id))]

    def _read_tree(self, anchor):
        regions = {region.get("id"): Region(region.findtext("name"), region.findtext("mangled_name"), region.get("mod"),
                                            int(region.get("begin")), region.findtext("paradigm"),
                                            region.findtext("role")) for region in anchor.iter("region")}
        (root,) = anchor.find("program").findall("cnode")
        self.paths, pending = [], [(root, None)]
        while pending:
            element, parent = pending.pop()
            parameters = {each.get("parkey"): each.get("parvalue") for each in element.findall("parameter")}
            path = CallPath(regions[element.get("calleeId")], parent, parameters)
            self.paths.append(path)
            if parent:
                parent.children.append(path)
            pending += [(child, path) for child in reversed(element.findall("cnode"))]
        self.root = self.paths[0]

    def _inclusive_order(self):
        order, pending = [self.root], [self.root]
        while pending:
            children = pending.pop().children
            order += children
            pending += reversed(children)
        return order

    def _read_metric(self, metric, members):
        name, index = metric.findtext("uniq_name"), members.get(metric.get("id") + ".index")
        if index:
            order = self._inclusive_order() if metric.get("type") == "INCLUSIVE" else self.paths
            code = {"UINT64": "Q", "INT64": "q"}.get(metric.findtext("dtype"), "d")
            rows = struct.iter_unpack(f"={len(self.locations)}{code}", members[metric.get("id") + ".data"][10:])
            for (position,), row in zip(struct.iter_unpack("=I", index[22:]), rows, strict=True):
                order[position].values[name] = row
        return name

    def path(self, name):
        (found,) = (path for path in self.paths if path.name == name)
        return found

    def region(self, name):
        (found,) = {path.region for path in self.paths if path.region.name == name}
        return found

    def _sums(self, key, metric, rank):
        sums = collections.Counter()
        for path in self.paths[1:]:
            values = zip(self.locations, path.values.get(metric, ()))
            sums[key(path)] += sum(value for location, value in values if rank in (None, location.rank))
        return {name: value for name, value in sums.items() if value}

    def by_path(self, metric="visits", rank=None):
        """The metric's sums by call path, without the root and without zeros."""
        return self._sums(lambda path: path.name, metric, rank)

    def by_region(self, metric="visits", rank=None):
        return self._sums(lambda path: path.region.name, metric, rank)
