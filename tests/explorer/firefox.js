// The files that hold the main tests, in one process, so that Firefox starts only once.

import "./brush.test.js";
import "./curves.test.js";
import "./live.test.js";
import "./map.test.js";
import "./models.test.js";
import "./operators.test.js";
import "./page.test.js";
import "./record.test.js";
import "./search.test.js";
import "./steering.test.js";
