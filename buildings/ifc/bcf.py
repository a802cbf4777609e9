"""Findings as a BCF 2.1 archive, which modelling tools open beside the model."""

import io
import re
import uuid
import zipfile
from collections import defaultdict
from datetime import UTC, datetime
from typing import Final
from xml.etree.ElementTree import Element, SubElement, tostring

from buildings.drawing.svg import shortened
from buildings.ifc.findings import ImportFinding
from buildings.ifc.importer import ImportResult
from buildings.ifc.model import text
from safecore import Space

_TOPICS: Final = {"problem": ("Error", "High"), "review": ("Warning", "Normal"), "note": ("Info", "Low")}
_IFC_GUID: Final = re.compile(r"[0-9A-Za-z_$]{22}")
_ABOVE_M: Final = 15.0
_CUT_M: Final = 1.5  # The floors above are cut away here, as on a plan.


def bcf_archive(result: ImportResult, model_name: str, comment_bytes: int = 0) -> bytes:
    """A topic for each finding. With `comment_bytes`, the caller appends a zip comment of that length."""
    parts: dict[str, list[Space]] = defaultdict(list)
    for space in result.building.spaces:
        parts[space.whole].append(space)
    now, guids = datetime.now(UTC).isoformat(timespec="seconds"), set()
    version = Element("Version", VersionId="2.1")
    _add(version, DetailedVersion="2.1")
    files = {"bcf.version": version}
    for number, finding in enumerate(result.findings, 1):
        spaces = [parts[name][0] for name in finding.spaces]
        # The same finding keeps its id from one import to the next, so that a tool updates its topic.
        guid = uuid.uuid5(uuid.NAMESPACE_OID, ascii((result.building.name, finding.code, _subject(finding))))
        while guid in guids:
            guid = uuid.uuid5(guid, finding.message)
        guids.add(guid)
        markup = _markup(finding, number, str(guid), model_name, now)
        elements = dict.fromkeys([finding.global_id, *(space.global_id for space in spaces)])
        if selected := [name for name in elements if _IFC_GUID.fullmatch(name or "")]:
            view = str(uuid.uuid5(guid, "view"))
            _add(SubElement(markup, "Viewpoints", Guid=view), Viewpoint="viewpoint.bcfv")
            files[f"{guid}/viewpoint.bcfv"] = _viewpoint(view, selected, _spot(finding, spaces, result))
        files[f"{guid}/markup.bcf"] = markup
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b" " * comment_bytes
        for name, root in files.items():
            archive.writestr(name, tostring(root, "UTF-8", xml_declaration=True))
    return packed.getvalue().removesuffix(b" " * comment_bytes)


def _subject(finding: ImportFinding) -> object:
    return finding.global_id or finding.spaces


def _markup(finding: ImportFinding, number: int, guid: str, model_name: str, now: str) -> Element:
    kind, priority = _TOPICS[finding.severity]
    markup = Element("Markup")
    _add(SubElement(SubElement(markup, "Header"), "File", isExternal="true"), Filename=model_name)
    _add(
        SubElement(markup, "Topic", Guid=guid, TopicType=kind, TopicStatus="Open"),
        Title=shortened(finding.message, 120),
        Priority=priority,
        Index=number,
        Labels=finding.code,
        CreationDate=now,
        CreationAuthor="safecore",
        Description=finding.message,
    )
    return markup


def _spot(finding: ImportFinding, spaces: list[Space], result: ImportResult) -> tuple[float, ...] | None:
    """In the model's own coordinates, in metres, on the floor."""
    point = finding.position_mm or next((s.footprint_mm[0] for s in spaces if s.footprint_mm), None)
    if not point or not spaces:
        return None
    x, y = (origin + length / 1000 for origin, length in zip(result.origin_m, point, strict=True))
    return x, y, (spaces[0].elevation_mm or 0) / 1000


def _viewpoint(guid: str, selected: list[str], spot: tuple[float, ...] | None) -> Element:
    view = Element("VisualizationInfo", Guid=guid)
    components = SubElement(view, "Components")
    SubElement(components, "ViewSetupHints", SpacesVisible="true")
    selection = SubElement(components, "Selection")
    for name in selected:
        SubElement(selection, "Component", IfcGuid=name)
    SubElement(components, "Visibility", DefaultVisibility="true")
    if spot:
        x, y, floor = spot
        camera = SubElement(view, "PerspectiveCamera")
        _add_vectors(
            camera,
            CameraViewPoint=(x, y, floor + _ABOVE_M),
            CameraDirection=(0, 0, -1),
            CameraUpVector=(0, 1, 0),
        )
        _add(camera, FieldOfView=60)
        plane = SubElement(SubElement(view, "ClippingPlanes"), "ClippingPlane")
        _add_vectors(plane, Location=(x, y, floor + _CUT_M), Direction=(0, 0, 1))
    return view


def _add(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = text(str(value))


def _add_vectors(parent: Element, **vectors: tuple[float, float, float]) -> None:
    for tag, (x, y, z) in vectors.items():
        _add(SubElement(parent, tag), X=round(x, 3), Y=round(y, 3), Z=round(z, 3))
