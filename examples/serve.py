"""Serve a parser over HTTP: pip install fastapi uvicorn, then python examples/serve.py MODEL [PORT]."""

import sys
from typing import Any

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel, Field

from graphparse import SemanticParser

parser = SemanticParser.from_pretrained(sys.argv[1])
app = FastAPI()


class Request(BaseModel):
    text: str
    min_confidence: float = Field(0.0, ge=0, le=1)


@app.post("/parse")
def parse(request: Request) -> dict[str, Any]:
    """FastAPI calls this from a pool of threads, for which `predict` is safe."""
    return parser.predict(request.text, min_confidence=request.min_confidence, errors="record").to_dict()


uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]) if sys.argv[2:] else 8000)
