"""Small PDFs, written by hand so that each holds just the feature under test."""

import io
import zlib

from PIL import Image, ImageDraw, ImageFont

LETTER = (612, 792)


def words(text, *, mode=0, at=(72, 700), size=12):
    """A content stream that writes lines of text. Mode 3 is invisible."""
    escaped = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    lines = " ".join(f"({line}) Tj T*" for line in escaped.split("\n"))
    return f"q BT /F1 {size} Tf {size * 1.2} TL {mode} Tr {at[0]} {at[1]} Td {lines} ET Q "


def text_pdf(pages, **options):
    """One page for each text."""
    return pdf([page(words(text)) for text in pages], **options)


def scan_pdf(*images, **options):
    """One page for each image, as a JPEG."""
    return pdf([scan_page(image, **options) for image in images])


def page(content, *, size=LETTER, image=None, keys=""):
    return {"content": content, "size": size, "image": image, "keys": keys}


def scan_page(image, *, dpi=144, before="", after="", matrix=None, image_keys="", **options):
    """`image` is a JPEG's bytes, or a Pillow image: as a JPEG, unless it is black and white."""
    if isinstance(image, Image.Image) and image.mode == "1":
        data, coding = zlib.compress(image.tobytes()), "/BitsPerComponent 1/Filter/FlateDecode"
    else:
        data = image if isinstance(image, bytes) else jpeg(image)
        image, coding = Image.open(io.BytesIO(data)), "/BitsPerComponent 8/Filter/DCTDecode"
    space = {"RGB": "RGB", "CMYK": "CMYK"}.get(image.mode, "Gray")
    keys = f"/Subtype/Image/Width {image.width}/Height {image.height}/ColorSpace/Device{space}"
    width, height = options.pop("size", None) or (side * 72 / dpi for side in image.size)
    placed = f"q {matrix or f'{width} 0 0 {height} 0 0'} cm /Im Do Q "
    stream = _stream(data, keys + coding + image_keys)
    return page(before + placed + after, size=(width, height), image=stream, **options)


def pdf(pages, *, catalog="", font="Helvetica", objects=()):
    """`objects` are numbered from 4."""
    font = f"<</Type/Font/Subtype/Type1/BaseFont/{font}/Encoding/WinAnsiEncoding>>"
    body = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>", "", font, *objects]
    kids = []
    for each in pages:
        resources = "/Font<</F1 3 0 R>>/ExtGState<</Half<</ca 0.5>>>>"
        if each["image"]:
            body.append(each["image"])
            resources += f"/XObject<</Im {len(body)} 0 R>>"
        body.append(_stream(each["content"].encode("cp1252")))
        box = "/MediaBox[0 0 {} {}]".format(*each["size"])
        body.append(
            f"<</Type/Page/Parent 2 0 R{box}/Resources<<{resources}>>"
            f"/Contents {len(body)} 0 R{each['keys']}>>"
        )
        kids.append(f"{len(body)} 0 R")
    body[1] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>"
    out, offsets = bytearray(b"%PDF-1.7\n"), []
    for number, content in enumerate(body, 1):
        offsets.append(len(out))
        data = content if isinstance(content, bytes) else content.encode()
        out += b"%d 0 obj\n%s\nendobj\n" % (number, data)
    table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    ending = (
        f"xref\n0 {len(body) + 1}\n0000000000 65535 f \n{table}"
        f"trailer\n<</Size {len(body) + 1}/Root 1 0 R>>\nstartxref\n{len(out)}\n%%EOF\n"
    )
    return bytes(out + ending.encode())


def locked_pdf():
    """A file whose user password is not the empty one."""
    key = "<" + "ab" * 32 + ">"
    encrypt = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>/ID[<01><01>]/Root"
    return text_pdf(["Locked"]).replace(b"/Root", encrypt.encode())


def sheet(text="", size=(600, 800), mode="L"):
    """A picture of a page, with a dark square at its top left that shows which way up it is."""
    image = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 39, 39), fill="navy")
    draw.multiline_text((60, 200), text, "black", ImageFont.load_default(36), spacing=14)
    return image.convert(mode, dither=Image.Dither.NONE)


def jpeg(image, **options):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", **options)
    return buffer.getvalue()


def _stream(data, keys=""):
    return f"<<{keys}/Length {len(data)}>>\nstream\n".encode() + data + b"\nendstream"


def decoded(data):
    return Image.open(io.BytesIO(data))
