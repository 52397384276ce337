BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE studies (
	study_id INTEGER NOT NULL, 
	study_name VARCHAR(512) NOT NULL, 
	PRIMARY KEY (study_id)
);
INSERT INTO "studies" VALUES(1,'other');
INSERT INTO "studies" VALUES(2,'main');
CREATE TABLE study_directions (
	study_direction_id INTEGER NOT NULL, 
	direction VARCHAR(8) NOT NULL, 
	study_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	PRIMARY KEY (study_direction_id), 
	UNIQUE (study_id, objective), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_directions" VALUES(1,'MINIMIZE',1,0);
INSERT INTO "study_directions" VALUES(2,'MAXIMIZE',2,0);
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_system_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
CREATE TABLE trial_heartbeats (
	trial_heartbeat_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	heartbeat DATETIME NOT NULL, 
	PRIMARY KEY (trial_heartbeat_id), 
	UNIQUE (trial_id), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_intermediate_values (
	trial_intermediate_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	intermediate_value FLOAT, 
	intermediate_value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_intermediate_value_id), 
	UNIQUE (trial_id, step), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,0.25996767533156,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,NULL,'NAN');
INSERT INTO "trial_intermediate_values" VALUES(3,2,1,2.94256655211137696515e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,2,2,5.8851331042227539303e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,3,1,0.25996767533156,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,3,2,NULL,'NAN');
INSERT INTO "trial_intermediate_values" VALUES(7,4,1,2.94256655211137696515e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,4,2,5.8851331042227539303e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,5,1,2.82245556692887700211e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,5,2,5.64491113385775400423e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,6,1,-0.712863233753456,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,7,1,-2.5071512537725654246e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,7,2,-5.0143025075451308492e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,8,1,-5.01921139638444424591e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,9,1,-6.28413673224132107719e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,9,2,-1.25682734644826421543e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,10,1,-3.20392212760159056372e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,10,2,-6.40784425520318112745e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,11,1,1.60776867209456580942e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,11,2,3.21553734418913161885e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(21,12,1,-6.24682219527572524242e-02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(22,12,2,-1.24936443905514504848e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(23,13,1,1.78550391774412453571e-03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(24,13,2,3.57100783548824907143e-03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(25,14,1,-1.87287912680320745018e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(26,14,2,-3.74575825360641490036e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(27,15,1,-9.25725270744438555325e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(28,15,2,-1.85145054148887711065e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(29,16,1,-1.79570849660906028955e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(30,17,1,-6.26873262126807828664e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(31,17,2,-1.25374652425361565732e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(32,18,1,-4.22472691309410952609e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(33,19,1,-6.27840611050626495881e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(34,19,2,-1.25568122210125299176e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(35,20,1,-6.51099416508151507265e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(36,20,2,-1.30219883301630301453e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(37,21,1,-3.74287794240596161099e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(38,21,2,-7.48575588481192322198e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(39,22,1,-8.09021439547129711522e-02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(40,22,2,-1.61804287909425942304e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(41,23,1,-8.80969913877593380213e-02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(42,23,2,-1.76193982775518676042e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(43,24,1,1.33430948844883920378e-02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(44,24,2,2.66861897689767840757e-02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(45,25,1,-3.31860808580724753191e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(46,25,2,-6.63721617161449506383e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(47,26,1,-0.183129086996378,'FINITE');
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	param_name VARCHAR(512), 
	param_value FLOAT, 
	distribution_json TEXT, 
	PRIMARY KEY (param_id), 
	UNIQUE (trial_id, param_name), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(1,1,'rate',1.56766771955060683386e-03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(2,1,'share',7.1518936637241947718e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(3,1,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(4,2,'rate',4.95015955373319534692e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(5,2,'share',6.45894113066656117005e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(6,2,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(7,2,'width',248.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(8,3,'rate',1.56766771955060683386e-03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(9,3,'share',7.1518936637241947718e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(10,3,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(11,4,'rate',4.95015955373319534692e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(12,4,'share',6.45894113066656117005e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(13,4,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(14,4,'width',248.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(15,5,'rate',3.41795291206100889172e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(16,5,'share',7.91725038082664589467e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(17,5,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(18,5,'width',239.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(19,6,'rate',1.9237305096546489019e-05,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(20,6,'share',8.71292997015407078009e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(21,6,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(22,6,'width',203.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(23,7,'rate',3.02028964015866596692e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(24,7,'share',0.978618342232764,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(25,7,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(26,8,'rate',1.32469746474684450798e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(27,8,'share',1.18274425868933219518e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(28,8,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(29,9,'rate',6.00724947590620186876e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(30,9,'share',5.21848321750071675317e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(31,9,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(32,10,'rate',1.25007122308362500495e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(33,10,'share',4.56150332216548548558e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(34,10,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(35,11,'rate',2.95489455872668385291e-03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(36,11,'share',6.12095722722421409223e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(37,11,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(38,11,'width',180.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(39,12,'rate',2.74177367524209268396e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(40,12,'share',4.37031953799341454924e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(41,12,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(42,13,'rate',4.64586795151247788915e-03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(43,13,'share',6.70637869618159410123e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(44,13,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(45,14,'rate',1.82689422815323211472e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(46,14,'share',3.63710770942622607648e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(47,14,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(48,15,'rate',8.98452977392254631405e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(49,15,'share',1.02044810748028069724e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(50,15,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(51,16,'rate',4.09669188750309571506e-03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(52,16,'share',2.53291602539782112479e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(53,16,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(54,17,'rate',4.32392681428004886905e-05,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(55,17,'share',1.10375141164305134999e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(56,17,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(57,18,'rate',6.11405648586579495394e-05,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(58,18,'share',3.6872517066096410776e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(59,18,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(60,19,'rate',2.24791367848998085987e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(61,19,'share',9.6098407893963067039e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(62,19,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(63,20,'rate',8.07317474149042563213e-02,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(64,20,'share',0.604845519745046,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(65,20,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(66,21,'rate',1.35278210703476355807e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(67,21,'share',1.20196561213168906512e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(68,21,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(69,22,'rate',1.87039235017684820272e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(70,22,'share',4.14262994514669968815e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(71,22,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(72,22,'width',152.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(73,23,'rate',1.15227984030287158726e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(74,23,'share',5.23248053466699669655e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(75,23,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(76,23,'width',239.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(77,24,'rate',1.88051070402129553039e-04,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(78,24,'share',6.67410379963681688053e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(79,24,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(80,24,'width',85.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(81,25,'rate',5.4046235343237977464e-05,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(82,25,'share',5.86512934810083153003e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(83,25,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(84,25,'width',17.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(85,26,'rate',5.14358767721016796325e-03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-05, "high": 0.1, "log": true}}');
INSERT INTO "trial_params" VALUES(86,26,'share',2.70007973192164851816e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(87,26,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(88,26,'width',75.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 16, "high": 256}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,27,'fixed_params','{"rate": 0.001}');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	value FLOAT, 
	value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_value_id), 
	UNIQUE (trial_id, objective), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,1,0,0.51993535066312,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,5.8851331042227539303e-01,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,0.51993535066312,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,5.8851331042227539303e-01,'FINITE');
INSERT INTO "trial_values" VALUES(5,5,0,5.64491113385775400423e-01,'FINITE');
INSERT INTO "trial_values" VALUES(6,6,0,-0.712863233753456,'FINITE');
INSERT INTO "trial_values" VALUES(7,7,0,-5.0143025075451308492e-01,'FINITE');
INSERT INTO "trial_values" VALUES(8,9,0,-1.25682734644826421543e+00,'FINITE');
INSERT INTO "trial_values" VALUES(9,10,0,NULL,'INF_NEG');
INSERT INTO "trial_values" VALUES(10,11,0,3.21553734418913161885e-01,'FINITE');
INSERT INTO "trial_values" VALUES(11,12,0,-1.24936443905514504848e-01,'FINITE');
INSERT INTO "trial_values" VALUES(12,13,0,3.57100783548824907143e-03,'FINITE');
INSERT INTO "trial_values" VALUES(13,14,0,-3.74575825360641490036e-01,'FINITE');
INSERT INTO "trial_values" VALUES(14,15,0,-1.85145054148887711065e+00,'FINITE');
INSERT INTO "trial_values" VALUES(15,16,0,-1.79570849660906028955e-01,'FINITE');
INSERT INTO "trial_values" VALUES(16,17,0,-1.25374652425361565732e+00,'FINITE');
INSERT INTO "trial_values" VALUES(17,19,0,-1.25568122210125299176e+00,'FINITE');
INSERT INTO "trial_values" VALUES(18,20,0,-1.30219883301630301453e+00,'FINITE');
INSERT INTO "trial_values" VALUES(19,21,0,-7.48575588481192322198e-01,'FINITE');
INSERT INTO "trial_values" VALUES(20,22,0,-1.61804287909425942304e-01,'FINITE');
INSERT INTO "trial_values" VALUES(21,23,0,-1.76193982775518676042e-01,'FINITE');
INSERT INTO "trial_values" VALUES(22,24,0,2.66861897689767840757e-02,'FINITE');
INSERT INTO "trial_values" VALUES(23,25,0,-6.63721617161449506383e-01,'FINITE');
INSERT INTO "trial_values" VALUES(24,26,0,-0.183129086996378,'FINITE');
CREATE TABLE trials (
	trial_id INTEGER NOT NULL, 
	number INTEGER, 
	study_id INTEGER, 
	state VARCHAR(8) NOT NULL, 
	datetime_start DATETIME, 
	datetime_complete DATETIME, 
	PRIMARY KEY (trial_id), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-02 19:30:29.076645','2027-01-02 19:30:29.210534');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-02 19:30:29.239530','2027-01-02 19:30:29.390141');
INSERT INTO "trials" VALUES(3,0,2,'COMPLETE','2027-01-02 19:30:29.459189','2027-01-02 19:30:29.574862');
INSERT INTO "trials" VALUES(4,1,2,'COMPLETE','2027-01-02 19:30:29.608719','2027-01-02 19:30:29.693616');
INSERT INTO "trials" VALUES(5,2,2,'COMPLETE','2027-01-02 19:30:29.704995','2027-01-02 19:30:29.841829');
INSERT INTO "trials" VALUES(6,3,2,'PRUNED','2027-01-02 19:30:29.859869','2027-01-02 19:30:29.945565');
INSERT INTO "trials" VALUES(7,4,2,'COMPLETE','2027-01-02 19:30:29.953744','2027-01-02 19:30:30.066318');
INSERT INTO "trials" VALUES(8,5,2,'FAIL','2027-01-02 19:30:30.094286','2027-01-02 19:30:30.197488');
INSERT INTO "trials" VALUES(9,6,2,'COMPLETE','2027-01-02 19:30:30.203183','2027-01-02 19:30:30.302122');
INSERT INTO "trials" VALUES(10,7,2,'COMPLETE','2027-01-02 19:30:30.325703','2027-01-02 19:30:30.442680');
INSERT INTO "trials" VALUES(11,8,2,'COMPLETE','2027-01-02 19:30:30.470024','2027-01-02 19:30:30.629955');
INSERT INTO "trials" VALUES(12,9,2,'COMPLETE','2027-01-02 19:30:30.670155','2027-01-02 19:30:30.814812');
INSERT INTO "trials" VALUES(13,10,2,'COMPLETE','2027-01-02 19:30:30.846460','2027-01-02 19:30:30.965858');
INSERT INTO "trials" VALUES(14,11,2,'COMPLETE','2027-01-02 19:30:30.994276','2027-01-02 19:30:31.073051');
INSERT INTO "trials" VALUES(15,12,2,'COMPLETE','2027-01-02 19:30:31.079257','2027-01-02 19:30:31.090279');
INSERT INTO "trials" VALUES(16,13,2,'PRUNED','2027-01-02 19:30:31.096165','2027-01-02 19:30:31.106030');
INSERT INTO "trials" VALUES(17,14,2,'COMPLETE','2027-01-02 19:30:31.110241','2027-01-02 19:30:31.121421');
INSERT INTO "trials" VALUES(18,15,2,'FAIL','2027-01-02 19:30:31.127597','2027-01-02 19:30:31.137460');
INSERT INTO "trials" VALUES(19,16,2,'COMPLETE','2027-01-02 19:30:31.141498','2027-01-02 19:30:31.152746');
INSERT INTO "trials" VALUES(20,17,2,'COMPLETE','2027-01-02 19:30:31.158896','2027-01-02 19:30:31.170199');
INSERT INTO "trials" VALUES(21,18,2,'COMPLETE','2027-01-02 19:30:31.176150','2027-01-02 19:30:31.246780');
INSERT INTO "trials" VALUES(22,19,2,'COMPLETE','2027-01-02 19:30:31.281997','2027-01-02 19:30:31.410156');
INSERT INTO "trials" VALUES(23,20,2,'COMPLETE','2027-01-02 19:30:31.449906','2027-01-02 19:30:31.614103');
INSERT INTO "trials" VALUES(24,21,2,'COMPLETE','2027-01-02 19:30:31.625526','2027-01-02 19:30:31.749806');
INSERT INTO "trials" VALUES(25,22,2,'COMPLETE','2027-01-02 19:30:31.774813','2027-01-02 19:30:31.901919');
INSERT INTO "trials" VALUES(26,23,2,'PRUNED','2027-01-02 19:30:31.909044','2027-01-02 19:30:31.929714');
INSERT INTO "trials" VALUES(27,24,2,'WAITING',NULL,NULL);
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL, 
	schema_version INTEGER, 
	library_version VARCHAR(256), 
	PRIMARY KEY (version_info_id), 
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'3.6.1');
CREATE UNIQUE INDEX ix_studies_study_name ON studies (study_name);
CREATE INDEX ix_trials_study_id ON trials (study_id);
COMMIT;
