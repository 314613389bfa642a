// Draws the map of one scene: ground, objectives, sight, fog and zone. One unit of length is one cell.

const TURN = 2 * Math.PI;
const SIDES = [[0, -1], [1, 0], [0, 1], [-1, 0]];
const angleOf = (direction) => (direction / 8 - 0.25) * TURN; // directions run clockwise from north

class Field {
  constructor(canvas, { backdrop, palette, emblems, icons, goal_shapes: goalShapes, load_colors: loadColors, fog_opacity: fogOpacity }) {
    Object.assign(this, { canvas, backdrop, palette, emblems, icons, goalShapes, loadColors, fogOpacity });
    this.fog = Object.assign(document.createElement("canvas"), { width: backdrop.width * 3, height: backdrop.height * 3 });
    this.walls = new Path2D();
    this.cover = [];
    backdrop.terrain.forEach((row, y) => [...row].forEach((_, x) => this.addTerrain(x, y)));
  }

  isWall(x, y) {
    return this.backdrop.terrain[y]?.[x] === "#";
  }

  addTerrain(x, y) {
    if (this.backdrop.terrain[y][x] === "o") this.cover.push([x, y]);
    if (!this.isWall(x, y)) return;
    const [up, right, down, left] = SIDES.map(([dx, dy]) => this.isWall(x + dx, y + dy));
    const corners = [up || left, up || right, down || right, down || left];
    this.walls.roundRect(x, y, 1, 1, corners.map((joined) => (joined ? 0 : 0.25)));
  }

  /** The cell coordinates under a pointer event. */
  locate(event) {
    return [(event.offsetX - this.left) / this.cell, (event.offsetY - this.top) / this.cell];
  }

  /** Draws `scene`, `progress` (0 to 1) of the way from the scene `before` it. */
  draw(scene, before, progress, { view, chosen, cones, destination }) {
    const { canvas, backdrop } = this;
    const pen = (this.pen = fitCanvas(canvas));
    const room = Math.min((canvas.clientWidth - 20) / backdrop.width, (canvas.clientHeight - 20) / backdrop.height);
    this.cell = Math.max(1, Math.floor(room));
    this.left = Math.floor((canvas.clientWidth - this.cell * backdrop.width) / 2);
    this.top = Math.floor((canvas.clientHeight - this.cell * backdrop.height) / 2);
    Object.assign(canvas.dataset, { cell: this.cell, left: this.left, top: this.top });
    pen.translate(this.left, this.top);
    pen.scale(this.cell, this.cell);
    pen.lineCap = pen.lineJoin = "round";

    this.actors = scene.figures.map((figure) => placeActor(figure, before.byUnit.get(figure.unit), scene, progress, backdrop));
    pen.save();
    this.drawFloor();
    drawTiles(this);
    if (scene.visible) this.drawFog(scene, before, progress);
    if (cones) this.drawCones(view, scene, chosen);
    for (const site of scene.sites) this.drawSite(site);
    for (const site of scene.sites.filter(({ icon }) => icon)) this.drawGoalIcon(site);
    drawPickups(this, scene);
    for (const area of scene.areas) drawArea(this, area, before, progress);
    this.drawTerrain(scene, before, progress);
    for (const site of scene.sites.filter(({ drop }) => drop !== null)) this.drawLabel(site);
    if (scene.zone !== null) this.drawZone(scene.zone, before.zone, progress);
    pen.restore();
    drawActors(this, scene, progress, chosen, destination);
  }

  /** Also clips what follows to the map. */
  drawFloor() {
    const { pen, backdrop, palette } = this;
    pen.beginPath();
    pen.roundRect(0, 0, backdrop.width, backdrop.height, 0.25);
    stroke(pen, palette.cover, 3 / this.cell);
    fill(pen, palette.floor);
    pen.clip();
    pen.beginPath();
    for (let x = 1; x < backdrop.width; x++) pen.rect(x, 0, 1 / this.cell, backdrop.height);
    for (let y = 1; y < backdrop.height; y++) pen.rect(0, y, backdrop.width, 1 / this.cell);
    fill(pen, palette.grid);
  }

  /** Three pixels a cell, stretched smoothly: the edge of sight is soft, yet each cell's middle is exact. */
  drawFog(scene, before, progress) {
    const { width, height } = this.backdrop;
    const [now, then] = [scene, before].map(({ visible }) => bytesOf(visible));
    const brush = this.fog.getContext("2d");
    brush.clearRect(0, 0, width * 3, height * 3);
    brush.fillStyle = this.palette.fog;
    for (let cell = 0; cell < width * height; cell++) {
      const lit = (bits) => (bits[cell >> 3] >> (7 - (cell & 7))) & 1;
      brush.globalAlpha = this.fogOpacity * (1 - lit(now) * progress - lit(then) * (1 - progress));
      brush.fillRect((cell % width) * 3, Math.floor(cell / width) * 3, 3, 3);
    }
    this.pen.drawImage(this.fog, 0, 0, width, height);
  }

  /** The cones are rays cast for the eye; the fog shows the cells that the rules count as seen. */
  drawCones(view, scene, chosen) {
    const { pen, backdrop } = this;
    const shut = new Set(backdrop.doors.filter((_, door) => !scene.open[door]).map(([x, y]) => y * backdrop.width + x));
    const blocked = (x, y) => (backdrop.terrain[y]?.[x] ?? "#") === "#" || shut.has(y * backdrop.width + x);
    const lookers = this.actors.filter(({ figure, unit }) => figure.alive && knowsMind(view, unit));
    const strength = Math.min(0.16, 1.2 / lookers.length);
    const half = backdrop.sight_half_angle;
    for (const { x, y, angle, unit, figure } of lookers) {
      const range = sightRange(backdrop, figure);
      pen.beginPath();
      pen.moveTo(x, y);
      for (let ray = -24; ray <= 24; ray++) {
        const [dx, dy] = [Math.cos, Math.sin].map((axis) => axis(angle + (half * ray) / 24));
        let reach = 0.5;
        while (reach < range && !blocked(Math.floor(x + dx * reach), Math.floor(y + dy * reach))) reach += 0.15;
        pen.lineTo(x + dx * reach, y + dy * reach);
      }
      const glow = pen.createRadialGradient(x, y, 0, x, y, range);
      glow.addColorStop(0, faded(unit.color, figure.unit === chosen ? 0.28 : strength));
      glow.addColorStop(1, faded(unit.color, figure.unit === chosen ? 0.06 : 0));
      fill(pen, glow);
    }
  }

  drawSite({ x, y, cells, owner, claimant, progress }) {
    const { pen } = this;
    const color = this.colorOf(owner);
    pen.beginPath();
    for (const cell of cells) pen.rect(...cell, 1, 1);
    fill(pen, faded(color, owner < 0 ? 0.07 : 0.2));
    outline(pen, cells);
    stroke(pen, faded(color, owner < 0 ? 0.3 : 0.8), 0.05);
    if (!cells.length) {
      arc(pen, x + 0.5, y + 0.5, 0.42);
      pen.setLineDash([0.14, 0.19]);
      stroke(pen, faded(color, 0.7), 0.06);
      pen.setLineDash([]);
    }
    if (progress > 0) {
      arc(pen, x + 0.5, y + 0.5, 1.1, -TURN / 4, TURN * (progress - 0.25));
      stroke(pen, this.colorOf(claimant), 0.16);
    }
  }

  colorOf(team) {
    return this.backdrop.teams[team]?.color ?? this.palette.neutral;
  }

  drawGoalIcon({ x, y, icon, owner }) {
    this.drawShape(icon, x + 0.5, y + 0.5, icon === "flag" ? 0.62 : 0.42, this.colorOf(owner));
  }

  drawShape(shape, x, y, radius, color) {
    polygon(this.pen, this.goalShapes[shape], x, y, radius);
    stroke(this.pen, this.palette.ink, 0.1);
    fill(this.pen, color);
  }

  drawLabel({ x, y, label, owner, drop }) {
    const shown = label.length > 28 ? `${label.slice(0, 27)}…` : label;
    this.write(shown, x + 0.5, y + 0.5 + drop, label.length > 1 || drop ? 0.42 : 0.9, faded(this.colorOf(owner), owner < 0 ? 0.6 : 0.9));
  }

  drawTerrain(scene, before, progress) {
    const { pen, palette } = this;
    for (const [x, y] of this.cover) {
      pen.beginPath();
      pen.roundRect(x + 0.14, y + 0.14, 0.72, 0.72, 0.12);
      fill(pen, palette.cover);
      line(pen, x + 0.3, y + 0.55, x + 0.55, y + 0.3, palette.wall, 0.06);
      line(pen, x + 0.45, y + 0.7, x + 0.7, y + 0.45, palette.wall, 0.06);
      pen.beginPath();
      pen.roundRect(x + 0.14, y + 0.14, 0.72, 0.72, 0.12);
      stroke(pen, palette.wall, 0.06);
    }
    this.backdrop.doors.forEach(([x, y], door) => {
      const open = scene.open[door] * progress + before.open[door] * (1 - progress);
      const leaf = 0.52 - 0.36 * open;
      const across = this.isWall(x - 1, y) || this.isWall(x + 1, y);
      pen.fillStyle = palette.door;
      for (const start of [0, 1 - leaf]) {
        pen.fillRect(...(across ? [x + start, y + 0.33, leaf, 0.34] : [x + 0.33, y + start, 0.34, leaf]));
      }
    });
    pen.save();
    Object.assign(pen, { shadowColor: "#00000080", shadowBlur: this.cell * 0.4, shadowOffsetY: this.cell * 0.12 });
    pen.fillStyle = palette.wall;
    pen.fill(this.walls);
    pen.restore();
  }

  drawZone(zone, before, progress) {
    const { pen, backdrop, palette } = this;
    const radius = Math.max(0, before + (zone - before) * progress);
    const [x, y] = [backdrop.width / 2, backdrop.height / 2];
    pen.beginPath();
    pen.rect(0, 0, backdrop.width, backdrop.height);
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, TURN);
    pen.fillStyle = faded(palette.zone, 0.24);
    pen.fill("evenodd");
    arc(pen, x, y, radius);
    stroke(pen, palette.zone, 0.08);
  }

  /** Centred text. Browsers round tiny font sizes, so it is set in pixels. */
  write(text, x, y, size, color, outlined = false) {
    const { pen, cell } = this;
    pen.save();
    pen.scale(1 / cell, 1 / cell);
    pen.font = `700 ${Math.max(9, size * cell)}px system-ui, sans-serif`;
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: color });
    Object.assign(pen, { strokeStyle: this.palette.ink, lineWidth: 3 });
    if (outlined) pen.strokeText(text, x * cell, y * cell + 1);
    pen.fillText(text, x * cell, y * cell + 1);
    pen.restore();
  }
}

function arc(pen, x, y, radius, from = 0, to = TURN) {
  pen.beginPath();
  pen.arc(x, y, radius, from, to);
}

/** Begins a path along the edges that part these cells from all others. */
function outline(pen, cells) {
  const inside = new Set(cells.map(String));
  pen.beginPath();
  for (const [left, top] of cells) {
    const corners = [[left, top], [left + 1, top], [left + 1, top + 1], [left, top + 1]];
    SIDES.forEach(([dx, dy], side) => {
      if (inside.has(String([left + dx, top + dy]))) return;
      pen.moveTo(...corners[side]);
      pen.lineTo(...corners[(side + 1) % 4]);
    });
  }
}

/** Begins a path round `shape`, whose corners lie within a disc of radius 1. */
function polygon(pen, shape, x, y, radius) {
  pen.beginPath();
  for (const [dx, dy] of shape) pen.lineTo(x + dx * radius, y + dy * radius);
  pen.closePath();
}

function fill(pen, style) {
  pen.fillStyle = style;
  pen.fill();
}

function stroke(pen, style, width) {
  Object.assign(pen, { strokeStyle: style, lineWidth: width });
  pen.stroke();
}

function line(pen, x0, y0, x1, y1, style, width) {
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  stroke(pen, style, width);
}
